"""TU-MTL beside MONAI's networks: accuracy, training time, prediction time and memory.

    python benchmarks/scans.py ours COHORT [--effort quick|standard] [--masks-only]
    python benchmarks/scans.py monai COHORT [--networks unet,unet-thick,segresnet,dynunet]
    python benchmarks/scans.py liver [--effort quick|standard] [--folds 0,1,2] [--seed 0]
    python benchmarks/scans.py liver_monai [--seconds 360] [--folds 0,1,2]
    python benchmarks/scans.py unlike
    python benchmarks/scans.py prediction
    python benchmarks/scans.py memory

Every fourth case, from the first, is held out; the livers are in three folds by patient.
Times are CPU seconds on one thread. With
--float32, both sides train as on a CPU that lacks bfloat16.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import ndimage
from side_by_side import data_folder, run_command, show_ratio
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from hepatica.core import UNLABELLED, DataError, Inputs, Outcome, TrainingSet
from hepatica.mri import PHASES, TUMTL, read_scan, simulate_cohort
from hepatica.mri._case import CaseFiles
from hepatica.mri._overlap import LESION_COUNTS, SIZES, case_overlap, lesion_counts, measure_names
from hepatica.mri._plan import make_plan
from hepatica.mri.network._device import mixed_precision
from hepatica.mri.network._inference import VOXEL_SAMPLES
from hepatica.mri.training._anatomy import cohort_organs
from hepatica.mri.training._summary import summarise

COHORTS = {
    "hippocampus": (["image"], None),
    "glioma": (["pre", "flair", "post"], "cluster"),
    "heart": (["ed", "es"], "diagnosis"),
    "sarcoma": (["image"], "lung_metastasis"),
}
# Three halvings must leave over two slices: on two, bfloat16 gives wrong gradients on a CPU.
PEER_PATCHES = {
    "hippocampus": (32, 48, 32),
    "glioma": (24, 80, 80),
    "heart": (24, 80, 80),
    "sarcoma": (32, 48, 48),
    "liver": (32, 128, 128),
}
# For a UNet that halves thick slices only once.
THIN_PATCH = (10, 64, 64)
FIRST_PHASES = {
    "liver": "ct",
    "glioma": "flair",
    "sarcoma": "image",
    "heart": "ed",
    "hippocampus": "image",
}
UNLIKE_SCANS = 36
LIVER_FOLDS, LIVER_PATCH = 3, (24, 64, 64)
CPU = torch.device("cpu")


def cpu_timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def read_cases(table_path, phases, target, cache):
    table = pd.read_csv(table_path)

    def paths(column):
        cells = [str(table_path.parent / c) if isinstance(c, str) else None for c in table[column]]
        return np.array(cells, object)

    labels, classes = np.full(len(table), UNLABELLED), ()
    if target:
        labels, classes = pd.factorize(table[target], sort=True)
    scans = {phase: paths(phase) for phase in phases}
    inputs = Inputs(np.zeros((len(table), 0)), (), (), scans=scans, cache=cache)
    outcome = Outcome(labels, tuple(map(str, classes)), masks=paths("mask"))
    return table, TrainingSet(inputs, outcome, np.arange(len(table)))


def real_cases(name, cache=None, masks_only=False):
    phases, target = COHORTS[name]
    path = data_folder() / "scans" / name / "cases.csv"
    table, cases = read_cases(path, phases, None if masks_only else target, cache)
    is_test = np.arange(len(cases)) % 4 == 0
    return (
        table[is_test],
        cases.subset(np.flatnonzero(~is_test)),
        cases.subset(table.index[is_test]),
    )


def with_interval(measure, *columns):
    """A figure with its 95% bootstrap interval over the test cases."""
    draws = np.random.default_rng(0).integers(len(columns[0]), size=(1000, len(columns[0])))
    mixed = [rows for rows in draws if len(set(columns[0][rows])) > 1] or draws
    low, high = np.quantile(
        [measure(*(c[rows] for c in columns)) for rows in mixed], [0.025, 0.975]
    )
    return f"{measure(*columns):.3f} ({low:.3f} to {high:.3f})"


def tumtl(options):
    settings = {"effort": options.effort, "steps": options.steps, "device": options.device}
    return TUMTL(**settings, random_state=options.seed)


def ours(options, scratch):
    table, train, test = real_cases(options.cohort, scratch, options.masks_only)
    model = tumtl(options)
    reading_s, _ = cpu_timed(lambda: model.check_cases(train.inputs, train.outcome))
    training_s, (fitted,) = cpu_timed(lambda: model.learn([train]))
    predicted = fitted.predict(test.inputs, scratch)
    dice = fitted.measure(predicted, test.outcome)["dice"]
    ranked = pd.Series(predicted.figures["mask_uncertainty"]).corr(pd.Series(dice), "spearman")
    print(f"{options.cohort}: reading {reading_s:.0f} s, training {training_s:.0f} s")
    print(
        f"  Dice {with_interval(np.mean, dice)}; rank correlation with its uncertainty {ranked:.2f}"
    )
    labels = test.outcome.labels
    if len(test.outcome.classes) > 2:
        is_right = predicted.probability.argmax(axis=1) == labels
        print(f"  accuracy {with_interval(np.mean, is_right)}")
    elif test.outcome.classes:
        volumes = [np.count_nonzero(read_scan(mask).voxels) for mask in test.outcome.masks]
        scores = {
            "TU-MTL": predicted.probability[:, 1],
            "predicted volume alone": predicted.figures["volume_ml"],
            "true volume alone (an oracle)": np.array(volumes),
        }
        if "age" in table:
            scores["age alone"] = table["age"].fillna(table["age"].median()).to_numpy()
        for name, score in scores.items():
            print(f"  AUROC of {name} {with_interval(roc_auc_score, labels, score)}")


def liver_folds(options, scratch):
    table, cases = read_cases(data_folder() / "scans/liver/cases.csv", ["ct"], None, scratch)
    fold_of = pd.factorize(table["patient"])[0] % LIVER_FOLDS
    for fold in map(int, options.folds.split(",")):
        yield (
            fold,
            *(cases.subset(np.flatnonzero(rows)) for rows in (fold_of != fold, fold_of == fold)),
        )


def liver(options, scratch):
    """Each scan is also scored with its true liver, tumours unmarked, as the user's outline."""
    scores = {False: [], True: []}
    for fold, train, test in liver_folds(options, scratch):
        model = tumtl(options)
        training_s, (fitted,) = cpu_timed(partial(model.learn, [train]))
        refused = len(fitted.check_cases(test.inputs))
        for is_outlined, measured in scores.items():
            inputs = replace(test.inputs, outlines=test.outcome.masks if is_outlined else None)
            predicted = fitted.predict(inputs, scratch)
            measured.append(
                pd.DataFrame({**fitted.measure(predicted, test.outcome), **predicted.figures})
            )
        print(
            f"Fold {fold}: reading and training {training_s:.0f} s; {refused} refused", flush=True
        )
    for is_outlined, measured in scores.items():
        print("With the true liver as an outline:" if is_outlined else "From the scan alone:")
        show_liver_scores(pd.concat(measured))


def show_liver_scores(scores):
    has_tumour = scores.filter(like="lesions:").sum(axis=1) > 0
    for name, dice in (
        ("Tumour Dice, scans with a tumour", scores["dice"][has_tumour]),
        ("Tumour Dice, a false one counting as 0", scores["dice"].dropna()),
        ("Liver Dice", scores["dice:1"]),
    ):
        print(f"  {name} ({len(dice)}): {with_interval(np.mean, dice.to_numpy())}")
    for size in SIZES:
        found, true = (scores[f"{name}:{size}"].sum() for name in ("lesions_found", "lesions"))
        print(f"  Lesions of {size}: {found:.0f} of {true:.0f} found")
    print(f"  False lesions a scan: {scores['false_lesions'].mean():.1f}")
    if "mask_uncertainty" in scores:
        correlation = scores["mask_uncertainty"].corr(scores["dice"], "spearman")
        print(f"  Rank correlation of mask_uncertainty and Dice: {correlation:.2f}")


def unlike(*_):
    """The share of each cohort's scans (columns) that a model of another (rows) would refuse."""
    cases, summaries = {}, {}
    for name, phase in FIRST_PHASES.items():
        folder = data_folder() / "scans" / name
        table = pd.read_csv(folder / "cases.csv").dropna(subset=phase).head(UNLIKE_SCANS)
        files = [CaseFiles((folder / scan,), None) for scan in table[phase]]
        masks = [folder / mask for mask in table["mask"]]
        cases[name] = [case.read() for case in files]
        summaries[name] = [summarise(*pair, ()) for pair in zip(files, masks, strict=True)]
    refused = pd.DataFrame(0.0, index=list(cases), columns=list(cases))
    for trained, fold in product(cases, range(3)):
        seen = [case for row, case in enumerate(summaries[trained]) if row % 3 != fold]
        organs = cohort_organs([case.organs for case in seen])
        plan = make_plan(seen, ("scan",), reference=0, segments=(), organs=organs)
        for given, scans in cases.items():
            count = sum(is_refused(plan, case) for case in scans[fold::3])
            refused.loc[trained, given] += count / len(scans)
    print(refused.round(2))


def is_refused(plan, case):
    try:
        plan.check(case)
    except DataError:
        return True
    return False


def monai_network(name, phases, classes, thick_slices):
    from monai.networks import nets

    if name.startswith("unet"):
        strides = ((1, 2, 2), (1, 2, 2), 2) if name == "unet-thick" else (2, 2, 2)
        return nets.UNet(3, phases, classes, (16, 32, 64, 128), strides, num_res_units=2)
    if name == "segresnet":
        return nets.SegResNet(3, 8, phases, classes)
    first = [1, 3, 3] if thick_slices else 3
    strides = [1, [1, 2, 2] if thick_slices else 2, 2, 2]
    return nets.DynUNet(3, phases, classes, [first, 3, 3, 3], strides, strides[1:])


def standardised_phases(cases, row):
    scans = [paths[row] and read_scan(paths[row]).voxels for paths in cases.inputs.scans.values()]
    blank = np.zeros(next(scan for scan in scans if scan is not None).shape)
    phases = [blank if one is None else (one - one.mean()) / one.std() for one in scans]
    return torch.tensor(np.array(phases), dtype=torch.float32)


def peer_cases(cases, image=standardised_phases):
    return [
        {
            "image": image(cases, row),
            "label": torch.tensor(read_scan(mask).voxels[None].astype(np.uint8)),
        }
        for row, mask in enumerate(cases.outcome.masks)
    ]


def lesion_indices(labels, lesion, rng):
    """A lesion is drawn by its width, as in TU-MTL; in a healthy liver, any of its voxels."""
    pieces = ndimage.label(labels == lesion)[0].ravel()
    if not len(places := np.flatnonzero(pieces)):
        return np.flatnonzero(labels)
    weights = np.bincount(pieces[places])[pieces[places]] ** (-2 / 3)
    return rng.choice(places, 1000, p=weights / weights.sum())


def train_peer(network, cases, patch, options, *, lesion=None):
    """With all that makes it fast here: bfloat16, channels last, and cases held in memory."""
    from monai import losses, transforms

    keys = ["image", "label"]
    prepare = transforms.Compose(
        [transforms.SpatialPadd(keys, patch), transforms.FgBgToIndicesd("label")]
    )
    indices = {"fg_indices_key": "label_fg_indices", "bg_indices_key": "label_bg_indices"}
    crop = transforms.RandCropByPosNegLabeld(
        keys, "label", patch, pos=1 if lesion else 2, **indices
    )
    draw = transforms.Compose([crop, transforms.RandFlipd(keys, 0.5, 2)])
    draw.set_random_state(options.seed)
    cases, rng = [prepare(case) for case in cases], np.random.default_rng(options.seed)
    for case in cases if lesion else ():
        case["label_fg_indices"] = lesion_indices(case["label"].numpy(), lesion, rng)
        case["label_bg_indices"] = np.flatnonzero(case["image"] > case["image"].min())
    loss = losses.DiceCELoss(include_background=False, to_onehot_y=True, softmax=True, batch=True)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    start = time.process_time()
    while (spent := (time.process_time() - start) / options.seconds) < 1:
        optimiser.param_groups[0]["lr"] = options.rate * min(spent / 0.03, 1 - spent)
        patches = [draw(dict(cases[row]))[0] for row in rng.integers(len(cases), size=2)]
        images, labels = (torch.stack([one[key] for one in patches]) for key in keys)
        with mixed_precision(CPU):
            logits = network(images.contiguous(memory_format=torch.channels_last_3d))
        loss(logits.float(), labels).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 12, error_if_nonfinite=True)
        optimiser.step()
        optimiser.zero_grad()


def peer_mask(network, image, patch):
    from monai.inferers import sliding_window_inference

    with torch.inference_mode(), mixed_precision(CPU):
        return sliding_window_inference(image[None], patch, 1, network.eval())[0].argmax(dim=0)


def monai(options, _):
    from monai.data import set_track_meta

    set_track_meta(False)
    train, test = map(peer_cases, real_cases(options.cohort)[1:])
    is_thick = options.cohort in ("glioma", "heart")
    classes = int(max(case["label"].max() for case in train)) + 1
    for name in options.networks.split(","):
        torch.manual_seed(0)
        patch = THIN_PATCH if name == "unet-thick" else PEER_PATCHES[options.cohort]
        network = monai_network(name, len(train[0]["image"]), classes, is_thick)
        network.to(memory_format=torch.channels_last_3d)
        train_peer(network, train, patch, options)
        dice = []
        for case in test:
            found, true = peer_mask(network, case["image"], patch), case["label"][0]
            pairs = [(found == number, true == number) for number in range(1, classes)]
            dice.append(np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in pairs]))
        figure = with_interval(np.mean, np.array(dice))
        print(f"{options.cohort}: MONAI {name}, {options.seconds:.0f} s: Dice {figure}", flush=True)


def liver_monai(options, scratch):
    """MONAI's UNet at the scans' own spacing, with half its patches on lesions."""
    from monai.data import set_track_meta

    set_track_meta(False)
    scores = []
    for _, train, test in liver_folds(options, scratch):
        torch.manual_seed(options.seed)
        network = monai_network("unet", 1, 3, True).to(memory_format=torch.channels_last_3d)
        train_peer(network, peer_cases(train, windowed), LIVER_PATCH, options, lesion=2)
        for case, path in zip(peer_cases(test, windowed), test.outcome.masks, strict=True):
            found = in_largest_piece(peer_mask(network, case["image"], LIVER_PATCH).numpy())
            true, grid = case["label"][0].numpy(), read_scan(path).grid
            overlaps = case_overlap(found, true, 2, grid.spacing_mm, organ=1)
            counts = lesion_counts(found == 2, true == 2, voxel_ml=grid.voxel_ml)
            names = [*measure_names(["1", "2"]), *LESION_COUNTS]
            scores.append(dict(zip(names, [*overlaps, *counts], strict=True)))
    show_liver_scores(pd.DataFrame(scores))


def windowed(cases, row):
    """From -40 to 160 HU."""
    voxels = read_scan(cases.inputs.scans["ct"][row]).voxels
    return torch.tensor((voxels[None].clip(-40, 160) - 60) / 50, dtype=torch.float32)


def in_largest_piece(labels):
    pieces = ndimage.label(labels)[0]
    return labels * (pieces == np.bincount(pieces[pieces > 0], minlength=1).argmax())


def fastest(work):
    return min(cpu_timed(work)[0] for _ in range(3))


def briefly_trained(folder, *, small):
    table = simulate_cohort(folder, patients=7, small=small)
    cases = read_cases(table, PHASES, "mvi", folder)[1]
    (fitted,) = TUMTL(steps=150, device="cpu").learn([cases.subset(np.arange(1, 7))])
    return fitted, replace(cases.inputs[:1], cache=None)


def show_cost_of_uncertainty(fitted, case):
    opened, grid, _ = fitted._open(case, 0)
    image = opened.image(grid, fitted.plan.reference, fitted.plan.in_hounsfield)
    single_s = fastest(lambda: fitted.runner.single_pass(image))
    sampled_s = fastest(lambda: fitted.runner.single_pass(image, VOXEL_SAMPLES))
    twice_s = fastest(lambda: fitted.runner.segment(image))
    print(
        f"A single pass over {image.shape}: {single_s:.3g} s; with uncertainty "
        f"{sampled_s / single_s:.2f} times that, and with the second look {twice_s / single_s:.2f}"
    )


def prediction(_, scratch):
    """Ours goes from files to files, registration included; the peer only runs its network."""
    fitted, case = briefly_trained(scratch, small=False)
    ours_s = fastest(lambda: fitted.predict(case, scratch))
    image = np.random.default_rng(0).standard_normal((len(PHASES), 40, 239, 304), np.float32)
    network = monai_network("dynunet", len(PHASES), 2, thick_slices=True)
    network.to(memory_format=torch.channels_last_3d)
    peer_s, _ = cpu_timed(lambda: peer_mask(network, torch.tensor(image), PEER_PATCHES["liver"]))
    show_ratio("A 4x304x239x40 study", ours_s, "MONAI DynUNet, sliding window", peer_s)
    show_cost_of_uncertainty(fitted, case)
    show_cost_of_uncertainty(*briefly_trained(scratch / "small", small=True))


def memory(_, scratch):
    """Rows repeat a few simulated studies, each with a voxel changed so that nothing is shared."""
    table = pd.read_csv(simulate_cohort(scratch, patients=4))
    for copies in (1, 10):
        many = pd.concat([table] * copies, ignore_index=True)
        for row in many.index:
            scan = read_scan(scratch / many.loc[row, PHASES[0]])
            scan.voxels[0, 0, 0] = row
            many.loc[row, PHASES[0]] = f"{row}.nii"
            scan.save(scratch / f"{row}.nii")
        many.to_csv(scratch / "many.csv", index=False)
        _, peak_mb = run_command(sys.executable, __file__, "fit", scratch / "many.csv")
        print(f"Training on {len(many)} studies of 4x304x239x40: peak memory {peak_mb:.0f} MB")


def fit(options, scratch):
    cases = read_cases(Path(options.cohort), PHASES, "mvi", scratch)[1]
    TUMTL(steps=800, device="cpu").learn([cases])


if __name__ == "__main__":
    jobs = {
        job.__name__: job
        for job in (ours, liver, unlike, monai, liver_monai, prediction, memory, fit)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("cohort", nargs="?")
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--folds", default="0,1,2")
    parser.add_argument("--masks-only", action="store_true")
    parser.add_argument("--networks", default="unet,segresnet,dynunet")
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--rate", type=float, default=3e-3)
    parser.add_argument("--float32", action="store_true")
    arguments = parser.parse_args()
    # MONAI 1.6 asks for this decorator as it is imported, and PyTorch 2.16 no longer has it.
    torch.jit.interface = lambda interface: interface
    if arguments.float32:
        torch.cpu.get_capabilities = dict
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        jobs[arguments.job](arguments, Path(folder))
