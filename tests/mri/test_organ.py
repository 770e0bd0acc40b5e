"""Lesions inside an organ, on simulated CT."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import ndimage

from hepatica.mri import TUMTL, read_scan
from hepatica.mri._case import CaseFiles, usual_level
from hepatica.mri._organ import find_structures
from hepatica.mri._overlap import LESION_COUNTS, case_overlap, lesion_counts
from hepatica.mri._plan import _within_organ
from hepatica.mri.files._scan import apply
from hepatica.mri.network._inference import Runner
from hepatica.mri.training._anatomy import cohort_organs
from hepatica.mri.training._examples import lesion_targets
from hepatica.mri.training._losses import patch_dice_loss
from hepatica.mri.training._painting import Painter
from hepatica.mri.training._patches import PatchSampler
from hepatica.mri.training._summary import summarise

SHAPE = (7, 28, 40)
AFFINE = np.array([[0, 0, 2.0, 0], [0, 2.0, 0, 0], [5, 0, 0, 0], [0, 0, 0, 1]])
TRAIN, TEST = np.arange(6), np.arange(6, 8)
LESIONS = ((3, 9, 11), (3, 18, 17))


def ball(centre, radius_mm):
    offsets = (np.moveaxis(np.indices(SHAPE), 0, -1) - centre) * [5, 2, 2]
    return np.linalg.norm(offsets, axis=-1) < radius_mm


@pytest.fixture(scope="module")
def livers(write, cases_of):
    """Each organ has its own level and two darker lesions. A third dark spot lies outside it."""
    rng, scans, masks = np.random.default_rng(0), [], []
    for level in (70, 150, 90, 130, 110, 80, 140, 75):
        organ = ball((3, 14, 14), 24)
        lesions = sum(ball(at + rng.uniform(-1, 1, 3) * [0.3, 1, 1], 7) for at in LESIONS) > 0
        image = np.where(organ, level, -60) - 45 * lesions + rng.normal(0, 8, SHAPE)
        image[ball((3, 14, 33), 7)] = level - 45
        image[..., -2:] = -1000
        scans.append(write(image, AFFINE))
        masks.append(write(np.where(lesions, 2, organ).astype(np.uint8), AFFINE))
    return cases_of({"ct": scans}, masks=masks)


@pytest.fixture(scope="module")
def model(livers):
    return TUMTL(steps=90).learn([livers.subset(TRAIN)])[0]


def redrawn(livers, write, values):
    masks = (np.isin(read_scan(path).voxels, values) for path in livers.outcome.masks)
    return np.array([write(mask.astype(np.uint8), AFFINE) for mask in masks], object)


def test_lesions_are_found_and_every_headline_speaks_of_them(model, livers, tmp_path):
    predicted = model.predict(livers.inputs[TEST], tmp_path)
    scores = model.measure(predicted, livers.outcome[TEST])
    assert (model.plan.organ, model.plan.is_solitary) == ("1", False)
    assert scores["dice:1"].min() > 0.85
    assert scores["dice:2"].min() > 0.7
    assert np.array_equal(scores["dice"], scores["dice:2"])
    assert np.array_equal(predicted.figures["volume_ml"], predicted.figures["volume_ml:2"])
    assert scores["lesions_found:10 to 20 mm"].tolist() == [2, 2]
    assert scores["false_lesions"].tolist() == [0, 0]
    assert model.organ_finder.plan.windows[0, 0] > -200


def test_a_point_picks_its_lesion_and_leaves_the_organ(model, livers, tmp_path):
    inputs = replace(livers.inputs[np.array([6, 6])], points=apply(AFFINE, np.array(LESIONS)))
    for path, lesion in zip(model.predict(inputs, tmp_path).files["mask"], LESIONS, strict=True):
        mask = read_scan(path).voxels
        assert np.argwhere(mask == 2).mean(axis=0) == pytest.approx(lesion, abs=1.5)
        assert (mask == 1).sum() > 10 * (mask == 2).sum()


def test_the_user_s_organ_overrules_the_network_but_a_lesion_s_outline_does_not(
    model, livers, write, tmp_path
):
    whole = read_scan(livers.outcome.masks[6]).voxels
    front = (whole > 0) & (np.arange(28) < 14)[:, None]
    outlines = [write(flags.astype(np.uint8), AFFINE) for flags in (front, whole == 2)]
    inputs = replace(livers.inputs[np.array([6] * 3)], outlines=np.array([*outlines, None]))
    halved, ignored, plain = (
        read_scan(path).voxels for path in model.predict(inputs, tmp_path).files["mask"]
    )
    assert np.array_equal(halved > 0, front)
    assert halved[LESIONS[0]] == 2
    assert np.array_equal(ignored, plain)


def test_outlines_supply_the_organ_where_masks_hold_only_lesions(livers, write, tmp_path):
    cases = replace(
        livers,
        inputs=replace(livers.inputs, outlines=redrawn(livers, write, [1, 2])),
        outcome=replace(
            livers.outcome,
            masks=redrawn(livers, write, [2]),
            labels=np.arange(8) % 2,
            classes=("a", "b"),
        ),
    )
    (model,) = TUMTL(steps=70, lesion_features=False).learn([cases.subset(TRAIN)])
    assert (model.plan.within_organ, model.plan.structures) == (True, ("lesion",))
    for inputs in (cases.inputs, livers.inputs):
        predicted = model.predict(inputs[TEST], tmp_path)
        assert model.measure(predicted, cases.outcome[TEST])["dice"].min() > 0.6
        assert predicted.probability.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("inner", "is_organ"),
    [(((3, 14, 14), 8), True), (((3, 14, 14), 20), False), (((3, 14, 33), 8), False)],
    ids=["a lesion", "a chamber in its wall", "a neighbour"],
)
def test_an_organ_is_large_and_encloses_the_rest(livers, write, inner, is_organ):
    mask = write(np.where(ball(*inner), 2, ball((3, 14, 14), 24)).astype(np.uint8), AFFINE)
    summary = summarise(CaseFiles((Path(livers.inputs.scans["ct"][0]),), None), Path(mask), ())
    assert bool(cohort_organs([summary.organs])) == is_organ


def test_painted_lesions_are_labelled_in_the_organ_and_look_alikes_beside_it_are_not():
    painter = Painter(np.array([[-2.0]]), np.array([2]), np.ones(1), np.array([5.0, 2, 2]), 0)
    organ, rng, levels = torch.tensor(ball((3, 14, 14), 24)), np.random.default_rng(0), []
    beside = []
    for _ in range(10):
        phases, shares = torch.zeros(1, *SHAPE), torch.stack([organ, organ & False]).float()
        phases += torch.tensor(rng.normal(0, 0.1, SHAPE))
        before = phases.clone()
        painter.paint(phases, shares, shares[0], rng)
        assert torch.equal(shares.sum(dim=0), organ.float())
        beside += phases[0][~organ & (phases != before)[0]].tolist()
        levels += phases[0][shares[1] > 0].tolist()
    assert -4 < np.mean(levels) < -1
    assert min(beside) < -1


def test_each_look_lies_elsewhere_and_is_put_back_in_its_place(model, monkeypatch):
    image, first_voxels = np.random.default_rng(0).random((3, 5, 13, 18), np.float32), set()

    def unchanged(runner, block, samples):
        first_voxels.add(tuple(np.argwhere(block == image[0, 0, 0, 0])[0]))
        return block

    monkeypatch.setattr(Runner, "single_pass", unchanged)
    assert model.runner.several_looks(image) == pytest.approx(image)
    assert len(first_voxels) == 4


def test_a_lesion_s_voxel_is_marked_from_a_probability_of_a_third(model):
    lesion = np.array([[[0.9, 0.35, 0.32, 0.0]]])
    probability = np.stack([0 * lesion, 1 - lesion, lesion])
    found, _ = find_structures(probability, np.ones((2, 1, 1, 4)), model.plan, np.ones(3))
    assert found.region.tolist() == [[[True, True, False, False]]]


@pytest.mark.parametrize("along_slices", [1, 0.9], ids=["in the plane", "in space"])
def test_a_warped_patch_agrees_with_scipy(model, along_slices):
    rng, plan = np.random.default_rng(0), replace(model.plan, patch=(4, 8, 8))
    image, start = rng.random((2, 12, 24, 24), np.float32), np.array([4, 8, 8])
    warp = np.array([[along_slices, 0, 0], [0, 0.9, 0.4], [0, -0.3, 1.1]])
    sampler = PatchSampler([], [], plan, rng, torch.Generator())
    middle = (np.array(plan.patch) - 1) / 2
    for warped, channel in zip(
        sampler._warped(image, None, start, warp), plan.scaled(torch.tensor(image)), strict=True
    ):
        offset = start + middle - warp @ middle
        expected = ndimage.affine_transform(channel.numpy(), warp, offset, plan.patch, order=1)
        assert warped.numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("spacing_mm", [(5, 2, 2), (1, 1, 1)], ids=["stated", "unstated"])
def test_the_first_level_takes_each_thick_slice_alone(model, spacing_mm):
    plan = _within_organ(replace(model.plan, spacing_mm=spacing_mm), "1")
    assert (plan.strides[0], plan.kernels[0]) == ((1, 2, 2), (1, 3, 3))


def test_a_lesion_is_drawn_by_its_width_and_not_its_volume(model):
    labels = np.ones((8, 8, 20), np.uint8)
    labels[:, :, :8], labels[:2, :2, 12:14] = 2, 2
    assert (lesion_targets(labels, model.plan)[:, 2] > 10).mean() == pytest.approx(2 / (2 + 8))


def test_patch_dice_by_hand():
    found, true = torch.tensor([1.0, 0, 1]), torch.tensor([1.0, 1, 0])
    counts = torch.tensor([[990.0, 0], [0, 10], [0, 20]])
    assert patch_dice_loss(found, true, counts) == pytest.approx(1 - (1 + 10 / 40) / 2)


def test_an_organ_s_level_ignores_a_tumour_of_two_fifths():
    values = np.random.default_rng(0).normal(np.repeat([100, 30], [600, 400]), 8)
    assert usual_level(values) == pytest.approx(100, abs=2)


def test_lesions_are_counted_by_size_and_an_organ_hides_no_miss():
    true, found = np.zeros((2, 4, 4, 20), bool)
    true[0, 0, 0], true[:2, :2, 3:5], true[:, :, 8:12] = True, True, True
    found[0, 0, 3:9], found[0, 0, 18] = True, True
    # Balls of 0.125, 1 and 8 mL are 6.2, 12.4 and 24.8 mm wide.
    counts = dict(zip(LESION_COUNTS, lesion_counts(found, true, voxel_ml=0.125), strict=True))
    assert list(counts.values()) == [1, 1, 1, 0, 0, 1, 1, 0, 1]
    organ = np.ones(true.shape, int)
    assert case_overlap(organ, organ + true, 2, np.ones(3), organ=1)[0] == 0
    assert np.isnan(case_overlap(organ, organ, 2, np.ones(3), organ=1)[0])
