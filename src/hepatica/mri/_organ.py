"""Looking closely at one organ: cropping a case to it, and reading its lesions."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from hepatica.core import Floats

from ._case import Case, usual_level
from ._lesion import Lesion, box_round, find_lesion
from ._plan import ScanPlan
from .files._masks import read_mask_as_drawn
from .files._scan import Grid, Scan, bounding_box
from .network._inference import Runner

MIN_OUTLINE_SHARE = 0.4
# A voxel is worth marking from a probability of about half the Dice, so below one half.
LESION_ODDS = 2.0


def find_organ(case: Case, finder: Runner) -> Scan:
    """The probability of the organ, on the coarse grid of the network that finds it."""
    plan = finder.plan
    grid = plan.working_grid(case.scan(plan.reference).grid)
    probability = finder.several_looks(case.image(grid, plan.reference, plan.in_hounsfield))
    region = find_lesion(probability, grid.spacing_mm, is_solitary=True).region
    return Scan(probability[1] * ndimage.binary_dilation(region, iterations=2), grid.affine)


def outlined_organ(path: Path, case: Case, found: Scan) -> Scan | None:
    """All that the user's outline marks, with the holes that may have been left for lesions.

    None if it is far smaller than the organ ``found``, as an outline of a lesion is.
    """
    mask = read_mask_as_drawn(path, case.grids, ())
    box = bounding_box(mask.voxels, margin=1)
    filled = ndimage.binary_fill_holes(mask.voxels[box])
    found_ml = float(found.voxels.sum()) * found.grid.voxel_ml
    if filled.sum() * mask.grid.voxel_ml <= MIN_OUTLINE_SHARE * found_ml:
        return None
    return Scan(filled.astype(np.float32), mask.grid.part(box).affine)


def organ_view(case: Case, organ: Scan, plan: ScanPlan) -> tuple[Grid, NDArray[np.float16]]:
    """The phases round the organ, less its own level in each, and then the organ's probability."""
    whole = plan.working_grid(case.scan(plan.reference).grid)
    marked = organ.grid.part(bounding_box(organ.voxels >= organ.voxels.max() / 2))
    grid = whole.part(box_round(marked, whole, plan.organ_margin_mm))
    image = case.image(grid, plan.reference, plan.in_hounsfield)
    probability = organ.on(grid)
    inside = probability >= probability.max() / 2
    for phase in image:
        phase -= usual_level(phase[inside])
    return grid, np.concatenate([image, probability[None].astype(np.float16)])


def find_structures(
    probability: Floats,
    image: Floats,
    plan: ScanPlan,
    spacing_mm: Floats,
    *,
    point: Floats | None = None,
    is_outlined: bool = False,
) -> tuple[Lesion, Lesion | None]:
    """The lesions, and the whole organ if it is a structure. No lesion lies outside an organ.

    The user's outline, which is then the image's last channel, overrules the network.
    """
    organ = None
    if plan.within_organ:
        if plan.organ is not None:
            inside = image[-1].astype(np.float32) if is_outlined else 1 - probability[0]
            organ = find_lesion(_with_rest(inside[None]), spacing_mm, is_solitary=not is_outlined)
        allowed = organ.region if organ else image[-1] > (0.5 if is_outlined else 0)
        lesions = probability[plan.lesion_numbers] * allowed
        probability = _with_rest(LESION_ODDS * lesions / (1 + (LESION_ODDS - 1) * lesions.sum(0)))
    return find_lesion(probability, spacing_mm, is_solitary=plan.is_solitary, point=point), organ


def _with_rest(structures: Floats) -> Floats:
    return np.concatenate([(1 - structures.sum(axis=0, keepdims=True)).clip(0), structures])
