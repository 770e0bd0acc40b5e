"""What is set from the training cases before training: spacing, scaling, patch size and depth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hepatica.core import DataError, Flags, Floats, Part

from ._appearance import check_scan, usual_appearance
from ._case import Case
from .files._scan import Grid, Shape
from .files._segments import LESION
from .network._torch import Tensor, torch
from .training._anatomy import OrganSummary
from .training._summary import CaseSummary, MaskSummary

PATCH_CELLS = 8192
# Without masks nothing says where to look, so one patch holds the whole scan.
WHOLE_SCAN_CELLS = 16384
MAX_CASE_VOXELS = 3_000_000
MAX_WORKING_VOXELS = 100_000_000
MAX_LEVELS = 4
# On two slices, PyTorch 2.13's bfloat16 convolution on a CPU gives wrong gradients.
MIN_CELLS = 3
MAX_STRUCTURES = 32
# A new scan must fill this share of a patch along every axis.
MIN_PATCH_SHARE = 1 / 3
# A spacing this close to the plan's is kept, as resampling would only blur the scan.
SPACING_TOLERANCE = 0.1
# Blending thick slices wipes out small lesions, so in an organ they are kept over a wider range.
SLICE_TOLERANCE = 0.45
ORGAN_MARGIN_MM = 16.0
# The network that finds an organ sees all of it in this many cells.
FINDER_CELLS = 4096
# About the contrast of a lesion with its organ: in HU, and in spreads of an MRI's tissue.
LESION_CONTRAST_HU, LESION_CONTRAST_MRI = 30.0, 0.4


@dataclass(frozen=True, eq=False)
class ScanPlan(Part):
    """How any case is brought to the network. Sizes are (z, y, x).

    ``reference`` is the phase that masks are drawn on. A phase ``in_hounsfield`` keeps its units;
    any other is standardised scan by scan. ``windows`` then give each phase's lowest value,
    highest value, centre and spread. ``is_solitary`` says that a mask is one connected piece.
    ``needs_point`` is for a model that learned from points alone, and cannot find a lesion.
    ``mirrors`` says that the network learned from scans mirrored left to right as well.
    ``knows_ct`` says that some training scan of a phase was plainly CT; a cropped one may not be.
    ``tolerances`` say, as logs, how far a scan's spacing may differ and still be kept.

    With an ``organ_margin_mm``, the network sees only an organ and that margin. Its phases are
    then relative to the organ's level, and a last channel says where the organ is. ``organ`` is
    the structure that is no lesion, if the masks have it. ``appearance`` is each phase's mean and
    spread of what `appearance` measures.
    """

    phases: tuple[str, ...]
    reference: int
    in_hounsfield: tuple[bool, ...]
    windows: Floats
    spacing_mm: tuple[float, ...]
    patch: Shape
    strides: tuple[Shape, ...]
    kernels: tuple[Shape, ...]
    structures: tuple[str, ...]
    is_solitary: bool
    needs_point: bool
    mirrors: bool
    knows_ct: tuple[bool, ...]
    tolerances: tuple[float, ...] = (SPACING_TOLERANCE,) * 3
    organ_margin_mm: float = 0.0
    organ: str | None = None
    appearance: Floats | None = None

    @property
    def within_organ(self) -> bool:
        return self.organ_margin_mm > 0

    @property
    def lesion_numbers(self) -> list[int]:
        return [number for number, name in enumerate(self.structures, 1) if name != self.organ]

    def number_of(self, name: str) -> int:
        """A structure's number, from 1. Where there is only one, any name means it."""
        names = [structure.casefold() for structure in self.structures]
        return names.index(name.casefold()) + 1 if len(names) > 1 else 1

    def lesion_share(self, shares: Any) -> Any:
        """Of probabilities with the background and the structures on the first axis."""
        if self.organ is None:
            return 1 - shares[0]
        return 1 - shares[0] - shares[self.number_of(self.organ)]

    def working_grid(self, grid: Grid) -> Grid:
        upright = grid.upright()
        is_close = np.abs(np.log(upright.spacing_mm / self.spacing_mm)) < self.tolerances
        working = upright.spaced(np.where(is_close, upright.spacing_mm, self.spacing_mm))
        if (
            math.prod(working.shape) > MAX_WORKING_VOXELS
            or max(working.shape) < min(self.patch) / 4
        ):
            raise DataError(
                f"A scan spans {_sides(upright.shape * upright.spacing_mm)} mm, far from the "
                f"training scans, whose voxels are {_sides(self.spacing_mm)} mm. "
                "Check its voxel spacing, or crop it."
            )
        return working

    def check(self, case: Case) -> None:
        """Refuses a scan that is unlike those of training."""
        for phase, (name, scan) in enumerate(zip(self.phases, case.scans, strict=True)):
            if scan:
                usual = None if self.appearance is None else self.appearance[phase]
                check_scan(
                    name,
                    scan,
                    in_hounsfield=self.in_hounsfield[phase],
                    knows_ct=self.knows_ct[phase],
                    usual=usual,
                )
        # Files of the first release have no appearance, and keep their answers.
        if self.appearance is not None:
            self._check_extent(case.scan(self.reference).grid.upright())

    def _check_extent(self, grid: Grid) -> None:
        extent_mm, patch_mm = grid.shape * grid.spacing_mm, np.multiply(self.patch, self.spacing_mm)
        if (extent_mm < MIN_PATCH_SHARE * patch_mm).any():
            raise DataError(
                f"The scan spans only {_sides(extent_mm)} mm, and the model learned from blocks "
                f"of {_sides(patch_mm)} mm. Check its voxel spacing, and that no slices are lost."
            )

    def scaled(self, phases: Tensor) -> Tensor:
        """(phase, z, y, x) as the network takes it, with 0 where nothing was scanned."""
        windows = torch.tensor(self.windows, dtype=torch.float32, device=phases.device)
        low, high, centre, spread = windows.T[..., None, None, None]
        return phases.float().clamp(low, high).sub_(centre).div_(spread).nan_to_num_()


def _sides(lengths: Any) -> str:
    return " x ".join(f"{length:.3g}" for length in lengths[::-1])


def make_plan(
    cases: Sequence[CaseSummary],
    phases: tuple[str, ...],
    *,
    reference: int | None,
    segments: tuple[str, ...],
    has_points: bool = False,
    mirrors: bool = True,
    lesion_cells: int = WHOLE_SCAN_CELLS,
    organs: Sequence[OrganSummary] = (),
) -> ScanPlan:
    masks = [case.mask for case in cases if case.mask is not None]
    drawn = [mask for mask in masks if mask.names]
    if masks and not drawn:
        wanted = f"holds the segments {', '.join(segments)}" if segments else "marks any voxel"
        raise DataError(f"No training mask {wanted}. Check the mask column and its files.")
    reference = _phase_drawn_on(drawn) if reference is None else reference
    grids = [case.grid(reference).upright() for case in cases]
    spacing = np.median([grid.spacing_mm for grid in grids], axis=0)
    extents_mm = np.array([grid.shape * grid.spacing_mm for grid in grids])
    extent_mm = np.median(extents_mm, axis=0)
    thickness = _unstated_thickness(spacing, extent_mm)
    if masks or has_points:
        cells = min(PATCH_CELLS, lesion_cells)
        lesion_mm = np.median([mask.extent_mm for mask in drawn], axis=0) if drawn else spacing
    else:
        cells = WHOLE_SCAN_CELLS
        lesion_mm = extent_mm = np.quantile(extents_mm, 0.8, axis=0)
    if organs:
        extent_mm = np.median([organ.extent_mm for organ in organs], axis=0) + 2 * ORGAN_MARGIN_MM
        lesion_mm = np.median([organ.lesion_mm for organ in organs], axis=0)
    spacing = _coarsened(spacing, thickness, extent_mm, lesion_mm, lesion_cells)
    patch = _patch(extent_mm / spacing, spacing * thickness, cells)
    strides, kernels = _levels(patch, spacing * thickness)
    multiple = np.prod(strides, axis=0)
    deepest = np.maximum(np.round(patch / multiple), MIN_CELLS)
    scans = [[scan for case in cases if (scan := case.phases[p])] for p in range(len(phases))]
    are_ct = [[scan.is_ct for scan in phase] for phase in scans]
    in_hounsfield = tuple(2 * sum(votes) > len(votes) for votes in are_ct)
    plan = ScanPlan(
        phases=phases,
        reference=reference,
        in_hounsfield=in_hounsfield,
        windows=np.array([_window(cases, *phase) for phase in enumerate(in_hounsfield)]),
        spacing_mm=tuple(spacing.tolist()),
        patch=tuple(int(side) for side in deepest * multiple),
        strides=strides,
        kernels=kernels,
        structures=_structures(drawn, segments),
        is_solitary=_is_solitary([case.largest_share for case in organs or drawn]),
        needs_point=has_points and not masks,
        mirrors=mirrors,
        knows_ct=tuple(any(votes) for votes in are_ct),
        appearance=np.array(
            [usual_appearance([scan.appearance for scan in phase]) for phase in scans]
        ),
    )
    return _within_organ(plan, organs[0].name) if organs else plan


def finder_plan(cases: Sequence[CaseSummary], plan: ScanPlan) -> ScanPlan:
    """For the coarse network that finds the organ, which is all that these cases' masks mark."""
    merged = [
        replace(case, mask=replace(case.mask, names=[LESION]))
        if case.mask and case.mask.names
        else case
        for case in cases
    ]
    # An organ keeps to its side of the body, which mirroring would hide.
    return make_plan(
        merged,
        plan.phases,
        reference=plan.reference,
        segments=(),
        mirrors=False,
        lesion_cells=FINDER_CELLS,
    )


def _within_organ(plan: ScanPlan, organ: str | None) -> ScanPlan:
    contrasts = np.where(plan.in_hounsfield, LESION_CONTRAST_HU, LESION_CONTRAST_MRI)
    is_thick = ~_is_fine(np.array(plan.spacing_mm))
    return replace(
        plan,
        windows=np.r_[np.outer(contrasts, [-5, 5, 0, 1]), [[0, 1, 0, 0.5]]],
        # A lesion seldom spans three thick slices, and the first level costs the most.
        kernels=(tuple(3 if stride > 1 else 1 for stride in plan.strides[0]), *plan.kernels[1:]),
        tolerances=tuple(np.where(is_thick, SLICE_TOLERANCE, SPACING_TOLERANCE).tolist()),
        organ_margin_mm=ORGAN_MARGIN_MM,
        organ=None if organ is None else plan.structures[plan.number_of(organ) - 1],
    )


def _is_solitary(largest_shares: Sequence[float]) -> bool:
    """Whether nine masks in ten are nearly all one piece."""
    return bool(largest_shares and np.mean(np.greater(largest_shares, 0.9)) >= 0.9)


def _phase_drawn_on(masks: Sequence[MaskSummary]) -> int:
    """The phase that most often shares the masks' grid; among equals, whose edges they follow."""
    if not masks:
        return 0
    shared = np.mean([mask.shares_grid for mask in masks], axis=0)
    contrast = np.mean([mask.edge_contrast for mask in masks], axis=0)
    contrast = np.where(shared >= shared.max() - 0.25, contrast, -1)
    return int(np.argmax(contrast >= 0.99 * contrast.max()))


def _unstated_thickness(spacing: Floats, extent_mm: Floats) -> Floats:
    """Files without a spacing claim 1 mm. There, an axis of few slices is taken to be thick."""
    is_thick = np.allclose(spacing, 1) & (extent_mm * 3 < np.median(extent_mm))
    return np.where(is_thick, 4.0, 1.0)


def _is_fine(spacing: Floats) -> Flags:
    return spacing < 2 * spacing.min()


def _coarsened(
    spacing: Floats, thickness: Floats, extent_mm: Floats, lesion_mm: Floats, cells: int
) -> Floats:
    """Widen the finest spacings until a scan is workable and a patch shows much of a lesion."""
    # Spacings come from a ladder, so that the folds of a study share their resampled cases.
    spacing = 2 ** (np.round(8 * np.log2(spacing)) / 8)
    while True:
        felt = spacing * thickness
        fits = np.prod(lesion_mm / spacing) <= cells * 2 ** _is_fine(felt).sum()
        if fits and np.prod(extent_mm / spacing) <= MAX_CASE_VOXELS:
            return spacing
        spacing = np.where(felt < 1.15 * felt.min(), spacing * 2**0.25, spacing)


def _patch(shape: Floats, spacing: Floats, cells: int) -> Floats:
    """The typical scan, trimmed on its longest sides; thick slices count for somewhat less."""
    patch = shape.copy()
    while patch.prod() > cells * 2 ** _is_fine(spacing).sum():
        patch[np.argmax(patch * spacing**1.25)] *= 0.98
    return patch


def _levels(patch: Floats, spacing: Floats) -> tuple[tuple[Shape, ...], tuple[Shape, ...]]:
    """Each level halves the fine axes, and its kernels span only axes that are about as fine."""
    strides: list[Shape] = []
    kernels: list[Shape] = []
    while len(strides) < MAX_LEVELS:
        stride = np.where(_is_fine(spacing) & (patch >= 7), 2, 1)
        if len(strides) >= 3 and math.prod(stride) < 4:
            break
        patch, spacing = patch / stride, spacing * stride
        strides.append(tuple(stride.tolist()))
        kernels.append(tuple(np.where(_is_fine(spacing) | (stride > 1), 3, 1).tolist()))
    return tuple(strides), tuple(kernels)


def _window(cases: Sequence[CaseSummary], phase: int, in_hounsfield: bool) -> list[float]:
    """For CT, the range that the training masks and their surroundings take up."""
    if not in_hounsfield:
        return [-5.0, 8.0, 0.0, 1.0]
    ranges = [
        case.mask.ranges[phase]
        for case in cases
        if case.mask and case.mask.names and case.phases[phase]
    ] or [[-200.0, 300.0]]
    low, high = np.quantile(np.array(ranges)[:, 0], 0.1), np.quantile(np.array(ranges)[:, 1], 0.9)
    spread = max(high - low, 40.0) / 4
    return [low - spread, high + spread, (low + high) / 2, spread]


def _structures(masks: Sequence[MaskSummary], segments: tuple[str, ...]) -> tuple[str, ...]:
    """If no mask holds two structures they all mark one thing, whatever its name or value."""
    if not masks:
        return ()
    if not segments and all(len(mask.names) == 1 for mask in masks):
        return (LESION,)
    found = {name.casefold() for mask in masks for name in mask.names}
    if absent := [name for name in segments if name.casefold() not in found]:
        raise DataError(f"No training mask holds the segments {', '.join(absent)}.")
    if len(found) > MAX_STRUCTURES:
        raise DataError(
            f"The masks hold {len(found)} different structures, and the limit is "
            f"{MAX_STRUCTURES}. Choose some with the parameter segments."
        )
    return segments or tuple(sorted(found, key=lambda name: (name.zfill(20), name)))
