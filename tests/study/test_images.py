"""Labs, clips and scans in one cohort, through every interface."""

import base64
import json

import pandas as pd
import pytest
import SimpleITK as sitk
from fastapi.testclient import TestClient
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

import hepatica
from hepatica.core import DataError
from hepatica.mri import ScanModel
from hepatica.papers import simulate_liver_cohort
from hepatica.web import create_app

PHASES = ("arterial", "hepatobiliary")
FILES = ["clip", *PHASES]
LABS = ["age", "AFP (ng/mL)", "albumin (g/L)"]
SETTINGS = {"mask": "mask", "folds": 2, "params": {"auto.steps": 50}, "effort": "quick", "jobs": 1}


def simulated(folder, patients, seed):
    """With two of the four phases, as aligning them takes long."""
    path = simulate_liver_cohort(folder, patients=patients, seed=seed)
    pd.read_csv(path).drop(columns=["portal", "delayed"]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def liver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("liver")
    cohort = simulated(folder, patients=24, seed=0)
    with pytest.MonkeyPatch.context() as patch:
        for widths in ("WIDTHS", "NARROW_WIDTHS"):
            patch.setattr(f"hepatica.mri._estimator.{widths}", (16, 16, 16, 16))
        patch.setattr("hepatica.mri._plan.PATCH_CELLS", 2048)
        patch.setattr("hepatica.mri._risk.PENALTIES", (1.0,))
        patch.setattr("hepatica.mri._risk.FAMILY_SETS", (("size",),))
        hepatica.train(cohort, "mvi", out=folder, **SETTINGS)
    return folder


@pytest.fixture(scope="module")
def table(liver):
    return pd.read_csv(liver / "cohort.csv")


@pytest.fixture(scope="module")
def patient(table):
    return table.dropna().iloc[0]


@pytest.fixture(scope="module")
def expected(liver, patient):
    located = patient.to_dict() | {column: str(liver / patient[column]) for column in FILES}
    return hepatica.load(liver).predict(pd.DataFrame([located])).iloc[0]


def test_the_study_says_what_each_kind_of_input_adds(liver, table):
    results = json.loads((liver / "results.json").read_text("utf-8"))
    added = results["modalities"]["differences"]
    assert list(added) == ["values+clips", "values+scans", "values+clips+scans"]
    assert {"auroc", "dice"} <= set(results["models"]["auto"])
    predictions = pd.read_csv(liver / "predictions.csv").query("model == 'auto'").sort_values("row")
    assert predictions["probability"].notna().all()
    assert list(predictions["mask"].isna()) == list(table["mask"].isna())
    assert all((liver / path).exists() for path in predictions["mask"].dropna())


def test_pictures_of_patients_are_on_the_teams_page_alone(liver):
    report, cases = ((liver / name).read_text("utf-8") for name in ("report.html", "cases.html"))
    assert "simulated" in report.lower()
    assert "sim0" not in report and "data:image/png" not in report
    assert "sim0" in cases and "data:image/png" in cases


def test_predict_needs_no_mask_and_spares_the_rows_beside_an_unreadable_file(
    run, liver, table, tmp_path
):
    new = table.dropna().head(3).drop(columns=["mask", "mvi"]).reset_index(drop=True)
    (liver / "cut.dcm").write_bytes((liver / new.loc[1, "clip"]).read_bytes()[:3000])
    new.loc[1, "clip"] = "cut.dcm"
    new.loc[2, list(PHASES)] = None
    new.to_csv(liver / "new.csv", index=False)
    assert run("predict", liver, liver / "new.csv", "--out", tmp_path / "risks.csv")[0] == 1
    risks = pd.read_csv(tmp_path / "risks.csv")
    assert list(risks["low"] < risks["high"]) == [True, False, True]
    assert list(risks["mask"].notna()) == [True, False, False]
    assert "cut.dcm" in risks.loc[1, "notes"]
    sizes = {sitk.ReadImage(liver / new.loc[0, phase]).GetSize() for phase in PHASES}
    assert sitk.ReadImage(tmp_path / risks.loc[0, "mask"]).GetSize() in sizes


def test_all_unreadable_files_are_listed_before_training(liver, table, tmp_path):
    spoiled = table.copy()
    rows = table.dropna().index[:2]
    for row, column in zip(rows, ("clip", PHASES[0]), strict=True):
        name = f"short-{column}{''.join((liver / table.loc[row, column]).suffixes)}"
        (liver / name).write_bytes((liver / table.loc[row, column]).read_bytes()[:3000])
        spoiled.loc[row, column] = name
    spoiled.loc[12:, [*FILES, "mask"]] = None
    spoiled.to_csv(liver / "spoiled.csv", index=False)
    listed = rf"(?s)2 of 24 cases.*Row {rows[0] + 2}: \S*short-clip.*short-arterial"
    with pytest.raises(DataError, match=listed):
        hepatica.train(liver / "spoiled.csv", "mvi", **SETTINGS)


def test_a_saved_model_is_validated_on_other_images_and_its_misses_count(
    liver, tmp_path, monkeypatch
):
    other = simulated(tmp_path / "other", patients=18, seed=5)
    predict = ScanModel.predict

    def miss_the_first(self, inputs, folder=None):
        predicted = predict(self, inputs, folder)
        predicted.figures["volume_ml"][0] = 0
        return predicted

    monkeypatch.setattr(ScanModel, "predict", miss_the_first)
    study = hepatica.validate(liver, other, out=tmp_path / "external")
    assert {"auroc", "dice"} <= set(study.metrics["auto"])
    missed = study.predictions.query("volume_ml == 0")
    assert len(missed) and missed["probability"].isna().all() and missed["dice"].notna().all()
    assert "as no lesion was found" in (tmp_path / "external/report.html").read_text("utf-8")


def test_uploads_get_the_risk_that_python_gives_and_paths_get_none(liver, patient, expected):
    client = TestClient(create_app(hepatica.load(liver)), "http://localhost")
    labs = json.loads(patient[LABS].to_json())
    files = {column: (patient[column], (liver / patient[column]).read_bytes()) for column in FILES}
    case = client.post("/api/case", data={"values": json.dumps(labs)}, files=files).json()
    assert case["row"]["probability"] == pytest.approx(expected["probability"])
    assert [base64.b64decode(one["base64"])[:2] for one in case["downloads"]] == [b"\x1f\x8b"] * 2
    assert client.post("/api/predict", json={"rows": [labs]}).json()["rows"][0]["probability"] > 0
    for name in ("clip", " CLIP"):
        row = labs | {name: str(liver / patient["clip"])}
        assert "opens no path" in client.post("/api/predict", json={"rows": [row]}).text
    assert "opens no path" in client.post("/api/table", files={"table": ("t.csv", b"a\n1")}).text


def test_the_page_shows_curves_and_slices(browser, serve, liver, patient, expected):
    browser.get(serve(liver))
    for column in (*LABS, *FILES):
        text = str(liver / patient[column] if column in FILES else patient[column])
        browser.find_element(By.CSS_SELECTOR, f'[data-column="{column}"]').send_keys(text)
    browser.find_element(By.CSS_SELECTOR, "#case button").click()
    assert browser.find_element(By.CLASS_NAME, "risk").text == f"{expected['probability']:.1%}"
    assert len(browser.find_elements(By.CSS_SELECTOR, "#views section")) == 2
    browser.find_element(By.CSS_SELECTOR, "#views input").send_keys(Keys.HOME, Keys.ARROW_RIGHT)
    assert "Slice 2 of" in browser.find_element(By.ID, "views").text
