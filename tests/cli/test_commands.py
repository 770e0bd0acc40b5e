import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hepatica
from hepatica.models import CATALOGUE

QUICK = ("--models", "logistic", "--repeats", 1, "--jobs", 1)


def libraries_loaded_by(*arguments):
    script = (
        "import atexit, sys; from hepatica.cli import main;"
        "atexit.register(lambda: print(*sys.modules)); main(sys.argv[1:])"
    )
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def test_a_command_loads_only_the_libraries_that_it_uses(trained, tmp_path):
    heavy = {"torch", "sklearn", "scipy", "matplotlib"}
    assert not libraries_loaded_by("--help") & {*heavy, "numpy"}
    assert not libraries_loaded_by("check", trained / "cohort.csv", "--target", "died") & heavy
    predict = "predict", trained, trained / "cohort.csv", "--out", tmp_path / "risks.csv"
    assert not libraries_loaded_by(*predict) & heavy


def test_train_names_the_positive_class_and_takes_parameters(run, trained, tmp_path):
    status, printed = run(
        *(
            "train",
            trained / "cohort.csv",
            "--target",
            "died",
            "--positive",
            "0",
            "--out",
            tmp_path,
        ),
        *("--models", "mlp,knn", "--repeats", 1, "--jobs", 1, "--drop", "sex,cause"),
        *("--param", "mlp.hidden=8,4", "--param", "mlp.early_stopping=false"),
        *("--param", "mlp.optimizer=adadelta"),
    )
    assert status == 0
    assert "The positive class is died = 0" in printed
    results = json.loads((tmp_path / "results.json").read_text("utf-8"))
    asked = {"hidden": [8, 4], "early_stopping": False, "optimizer": "adadelta"}
    assert asked.items() <= results["settings"]["parameters"]["mlp"].items()
    assert not {"sex", "cause"} & set(results["input"]["predictors"])


def test_running_out_of_memory_is_a_message(run, trained, tmp_path):
    command = "train", trained / "cohort.csv", "--target", "died", "--out", tmp_path
    huge = "--models", "mlp", "--param", f"mlp.hidden={10**15}", "--jobs", "1"
    status, printed = run(*command, *huge)
    assert status == 2
    assert "Memory ran out" in printed


def test_train_says_when_the_model_file_holds_patients(run, trained, tmp_path):
    command = "train", trained / "cohort.csv", "--target", "died", "--out", tmp_path
    assert "holds patients' rows" in run(*command, "--models", "knn", *QUICK[2:])[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "dead"], "died"),
        ([], "--target"),
        (["--target", "died", "--folds", "100"], "too few for 100 folds"),
        (["--target", "died", "--repeats", "100000000"], "from 1 to 1,000 repeats"),
        (["--target", "died", "--models", "forrest"], "Did you mean forest?"),
        (["--target", "died", "--param", "logistic.depth=3"], "no parameter 'depth'"),
        (["--target", "died", "--param", "mlp.epochs=3"], "one of this study's models"),
        (["--target", "died", "--param", "epochs"], "MODEL.NAME=VALUE"),
        (["--target", "died", "--sensitivity", "98"], "such as 0.95"),
        (["--target", "cause", "--sensitivity", "0.9"], "needs two classes"),
        (["--target", "died", "--models", "tumtl"], "needs scans"),
        (["--target", "died", "--models", "meld"], "creatinine"),
        (["--target", "died", "--jobs", "0"], "--jobs"),
    ],
)
def test_bad_usage_exits_2_with_the_cause_and_writes_nothing(
    run, trained, tmp_path, options, message
):
    status, printed = run("train", trained / "cohort.csv", "--out", tmp_path / "study", *options)
    assert status == 2
    assert message.lower() in printed.lower()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: "", "empty"),
        (lambda table: table.assign(died=1).to_csv(index=False), "one"),
        (lambda table: table.assign(autopsy=table["died"]).to_csv(index=False), "autopsy"),
    ],
)
def test_a_table_that_cannot_be_studied_exits_2(run, simulate_table, tmp_path, spoil, message):
    (tmp_path / "cohort.csv").write_text(spoil(simulate_table()))
    for command in (["check"], ["train", "--out", tmp_path / "study"]):
        status, printed = run(*command, tmp_path / "cohort.csv", "--target", "died")
        assert status == 2
        assert message in printed


def test_an_earlier_study_is_kept_unless_asked(run, trained):
    before = (trained / "model.hepatica").read_bytes()
    status, printed = run(
        "train", trained / "cohort.csv", "--target", "died", "--out", trained, *QUICK
    )
    assert (status, "--overwrite" in printed) == (2, True)
    assert (trained / "model.hepatica").read_bytes() == before


def test_predict_writes_what_python_gives(run, trained, tmp_path):
    command = "predict", trained / "model.hepatica", trained / "cohort.csv", "--out"
    assert run(*command, tmp_path / "risks.csv", "--inconclusive", "0.4,0.6")[0] == 0
    risks = pd.read_csv(tmp_path / "risks.csv")
    assert list(risks) == ["patient", "probability", "low", "high", "decision", "notes"]
    expected = hepatica.load(trained / "model.hepatica").predict(trained / "cohort.csv")
    assert list(risks["patient"]) == list(expected["patient"])
    np.testing.assert_allclose(risks.iloc[:, 1:4], expected.iloc[:, 1:4], rtol=1e-9)
    assert ((risks["low"] < risks["probability"]) & (risks["probability"] < risks["high"])).all()
    band = pd.cut(risks["probability"], [0, 0.4, 0.6, 1], labels=["0", "inconclusive", "1"])
    assert list(risks["decision"]) == list(band)


def test_a_bad_row_gets_a_reason_and_the_others_their_risks(run, trained, simulate_table, tmp_path):
    new = simulate_table(3, seed=1).assign(age=[50, -5, None])
    new.to_csv(tmp_path / "new.csv", index=False)
    assert run("predict", trained, tmp_path / "new.csv", "--out", tmp_path / "risks.csv")[0] == 1
    risks = pd.read_csv(tmp_path / "risks.csv")
    assert list(risks["probability"].isna()) == [False, True, False]
    assert "age" in risks["notes"][1]


def test_predict_names_a_missing_column(run, trained, simulate_table, tmp_path):
    simulate_table().drop(columns="cause").to_csv(tmp_path / "new.csv", index=False)
    status, printed = run("predict", trained, tmp_path / "new.csv", "--out", tmp_path / "risks.csv")
    assert (status, "cause" in printed) == (2, True)


def test_predict_replaces_its_own_table_but_no_other(run, trained, tmp_path):
    command = "predict", trained, trained / "cohort.csv", "--out"
    assert [run(*command, tmp_path / "risks.csv")[0] for _ in range(2)] == [0, 0]
    (tmp_path / "notes.csv").write_text("precious")
    assert run(*command, tmp_path / "notes.csv")[0] == 2
    assert run(*command, trained / "cohort.csv", "--overwrite")[0] == 2
    assert (tmp_path / "notes.csv").read_text("utf-8") == "precious"


@pytest.mark.parametrize("length", [0, 100, -10])
def test_a_truncated_model_file_exits_2(run, trained, tmp_path, length):
    (tmp_path / "cut.hepatica").write_bytes((trained / "model.hepatica").read_bytes()[:length])
    command = "predict", tmp_path / "cut.hepatica", trained / "cohort.csv"
    status, printed = run(*command, "--out", tmp_path / "risks.csv")
    assert (status, "damaged" in printed) == (2, True)


def test_scores_adds_what_the_columns_allow_and_says_what_the_rest_lack(run, tmp_path):
    (tmp_path / "labs.csv").write_text("bilirubin (umol/L),albumin (g/L)\n15,42\n60,28\n")
    status, printed = run("scores", tmp_path / "labs.csv", "--out", tmp_path / "scores.csv")
    assert (status, "INR" in printed) == (0, True)
    albi = pd.read_csv(tmp_path / "scores.csv")["albi"]
    assert list(albi) == pytest.approx([-2.794, -1.206], abs=1e-3)


def test_models_lists_the_catalogue(run):
    status, printed = run("models")
    assert status == 0
    assert set(CATALOGUE) <= set(printed.split())


@pytest.mark.parametrize(
    ("ids", "spacer", "has_risk"),
    [
        (False, ",,,,", [True, False, True]),
        (False, "", [True, True]),
        (True, ",,,,,", [True, True]),
    ],
)
def test_an_empty_row_keeps_its_place_where_no_id_tells_the_patients_apart(
    trained, simulate_table, tmp_path, ids, spacer, has_risk
):
    new = simulate_table(2, seed=1).iloc[:, int(not ids) : -1]
    header, first, second = new.to_csv(index=False).splitlines()
    (tmp_path / "new.csv").write_text("\n".join([header, first, spacer, second, spacer, ""]))
    risks = hepatica.load(trained).predict(tmp_path / "new.csv")
    assert list(risks["probability"].notna()) == has_risk
