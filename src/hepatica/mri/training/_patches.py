"""Drawing training patches from cases on disk, and augmenting them on the device."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import expm

from hepatica.core import UNLABELLED, Floats, Integers

from .._plan import ScanPlan
from ..files._scan import Shape
from ..network._torch import Tensor, functional, torch
from ._painting import Painter

LESION_PATCHES = 2
# An organ has many look-alikes of a lesion, and gets a second patch to learn them from.
OTHER_PATCHES, OTHER_PATCHES_IN_ORGAN = 1, 2
DECOY_SHARE = 0.6
WARPED_SHARE = 0.7
MAX_TURN_RADIANS = 0.6
MAX_LOG_ZOOM = 0.35
PHASE_DROP_SHARE = 0.1
CONTRAST_SPREAD = 0.2
BEND_SPREAD = 0.25
SHADING_SPREAD = 0.15
MAX_NOISE = 0.15
# Within an organ, the unit is a lesion's contrast, and scanners differ in noise by half of that.
MAX_ORGAN_NOISE = 0.5
ORGAN_SHIFT_MM = 2.0


@dataclass(frozen=True, eq=False)
class Example:
    """A case on the working grid. Its arrays stay on disk, so memory does not grow with the cohort.

    ``targets`` are (z, y, x) places on the lesion, as far as that is known; there may be none.
    """

    image_file: Path
    labels_file: Path | None
    label: int
    targets: Floats
    spacing_mm: Floats

    @property
    def image(self) -> NDArray[Any]:
        return np.load(self.image_file, mmap_mode="r")

    @property
    def labels(self) -> NDArray[Any] | None:
        return None if self.labels_file is None else np.load(self.labels_file, mmap_mode="r")


@dataclass(frozen=True, eq=False)
class Batch:
    """``shares`` is (patch, background and structures, z, y, x) for the patches ``outlined``."""

    images: Tensor
    shares: Tensor | None
    outlined: list[int]
    labels: Integers


def cut(volume: NDArray[Any], start: Integers, shape: Any, outside: float) -> NDArray[Any]:
    """A block of the last three axes, which may reach past the volume's edges."""
    block: Any = np.full((*volume.shape[:-3], *shape), outside, dtype=volume.dtype)
    low = np.clip(start, 0, volume.shape[-3:])
    high = np.clip(start + shape, low, volume.shape[-3:])
    within: Any = (..., *map(slice, low, high, strict=True))
    block[..., *map(slice, low - start, high - start, strict=True)] = volume[within]
    return block


def window_start(centre: Floats, patch: Shape, shape: Shape) -> Integers:
    """Where the patch nearest to a centre begins, if it is to cover as much of a scan as it can."""
    room = np.subtract(shape, patch)
    start = np.round(centre - np.subtract(patch, 1) / 2)
    return np.clip(start, np.minimum(room, 0), np.maximum(room, 0)).astype(int)


class PatchSampler:
    """Two patches of a batch lie on a lesion; the rest are anywhere, to learn what is not one.

    ``decoys`` are cases whose targets are places that the network mistook for a lesion.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        decoys: Sequence[Example],
        plan: ScanPlan,
        rng: np.random.Generator,
        generator: torch.Generator,
        painter: Painter | None = None,
    ) -> None:
        self.examples, self.decoys, self.plan, self.painter = examples, decoys, plan, painter
        self.rng, self.generator, self.device = rng, generator, generator.device
        self.queue: list[int] = []
        self.drawn = 0
        others = OTHER_PATCHES_IN_ORGAN if plan.within_organ else OTHER_PATCHES
        self.batch_size = LESION_PATCHES + others
        sides = [torch.arange(side, device=self.device) - (side - 1) / 2 for side in plan.patch]
        self.offsets = torch.stack(torch.meshgrid(*sides, indexing="ij"), dim=-1)

    def batch(self, strength: float) -> Batch:
        """``strength`` scales the augmentation, from 0 (none) to 1."""
        images, shares, labels = zip(
            *(self._draw(strength) for _ in range(self.batch_size)), strict=True
        )
        outlined = [patch for patch, share in enumerate(shares) if share is not None]
        stacked = torch.stack([shares[patch] for patch in outlined]) if outlined else None
        return Batch(torch.stack(images), stacked, outlined, np.array(labels))

    def _next(self) -> tuple[Example, bool]:
        """A case, and whether to aim at one of its targets."""
        self.drawn += 1
        wants_lesion = 0 < self.drawn % self.batch_size <= LESION_PATCHES
        if not wants_lesion and self.decoys and self.rng.random() < DECOY_SHARE:
            return self.decoys[int(self.rng.integers(len(self.decoys)))], True
        self.queue = self.queue or self.rng.permutation(len(self.examples)).tolist()
        example = self.examples[self.queue.pop()]
        return example, len(example.targets) > 0 and (wants_lesion or not example.labels_file)

    def _draw(self, strength: float) -> tuple[Tensor, Tensor | None, int]:
        example, is_aimed = self._next()
        image, labels, patch = example.image, example.labels, np.array(self.plan.patch)
        if is_aimed:
            centre = self.rng.choice(example.targets) + self.rng.uniform(-0.25, 0.25, 3) * patch
        else:
            centre = self.rng.random(3) * image.shape[1:]
        start = window_start(centre, self.plan.patch, image.shape[1:])
        start += np.round(self.rng.uniform(-0.1, 0.1, 3) * patch).astype(int)
        if self.rng.random() < WARPED_SHARE * strength:
            volume = self._warped(image, labels, start, self._warp(strength))
        else:
            volume = self._block(image, labels, start, patch)
        if self.plan.mirrors and self.rng.random() < 0.5:
            volume = volume.flip(-1)
        channels, structures = volume[: len(image)], volume[len(image) :]
        phases = channels[: len(self.plan.phases)]
        label = example.label if is_aimed else UNLABELLED
        # A painted lesion has no class, so it stays out of the patches that teach one.
        if self.painter and labels is not None and label == UNLABELLED:
            self.painter.paint(phases, structures, self._healthy(channels, structures), self.rng)
        if strength and self.plan.within_organ:
            channels[-1] = self._misplaced(channels[-1])
        if strength:
            phases.copy_(self._recoloured(phases, strength))
        shares = torch.cat([1 - structures.sum(dim=0, keepdim=True), structures])
        return channels, None if labels is None else shares, label

    def _misplaced(self, organ: Tensor) -> Tensor:
        """The organ is found less well in a new scan than in those that its finder learned from."""
        shift = np.round(self.rng.normal(0, ORGAN_SHIFT_MM, 3) / self.plan.spacing_mm).astype(int)
        for axis, (side, step) in enumerate(zip(organ.shape, shift.tolist(), strict=True)):
            index = torch.arange(side, device=self.device) + step
            organ = organ.index_select(axis, index.clamp(0, side - 1))
        return organ

    def _healthy(self, channels: Tensor, structures: Tensor) -> Tensor:
        """Each voxel's share of the organ."""
        if self.plan.organ is not None:
            return structures[self.plan.number_of(self.plan.organ) - 1]
        if self.plan.within_organ:
            return (channels[-1] > channels[-1].max().clamp(min=1) / 2) * (
                1 - structures.sum(dim=0)
            )
        return structures[0]

    def _warped(
        self, image: NDArray[Any], labels: NDArray[Any] | None, start: Integers, warp: Floats
    ) -> Tensor:
        patch = np.array(self.plan.patch)
        margin = np.ceil((np.abs(warp) @ (patch - 1) - (patch - 1)) / 2).astype(int)
        block = self._block(image, labels, start - margin, patch + 2 * margin)
        # grid_sample wants (x, y, z), running from -1 to 1 across the block.
        to_unit = (2 * warp / (patch + 2 * margin)[:, None])[::-1].T.copy()
        grid = self.offsets @ torch.from_numpy(to_unit).to(self.offsets)
        if (warp[0] == (1, 0, 0)).all():
            # Slices that stay apart are warped as channels, which is several times as fast.
            slices = block.flatten(0, 1)[None]
            warped = functional.grid_sample(slices, grid[:1, ..., :2], align_corners=False)
            return warped.view(len(block), *patch)
        return functional.grid_sample(block[None], grid[None], align_corners=False)[0]

    def _block(
        self, image: NDArray[Any], labels: NDArray[Any] | None, start: Integers, shape: Integers
    ) -> Tensor:
        """The phases and then each structure's share of every voxel, as (channel, z, y, x)."""
        phases = self.plan.scaled(
            torch.from_numpy(cut(image, start, shape, np.nan)).to(self.device)
        )
        if labels is None:
            return phases
        numbers = torch.arange(len(self.plan.structures), device=self.device, dtype=torch.uint8) + 1
        outline = torch.from_numpy(cut(labels, start, shape, 0)).to(self.device)
        return torch.cat([phases, (outline == numbers[:, None, None, None]).float()])

    def _warp(self, strength: float) -> Floats:
        """A turn and a zoom among the finely sampled axes; thick slices are never blended."""
        fine = np.array(self.plan.strides[0]) > 1
        turn = np.zeros((3, 3))
        for first, second in combinations(np.flatnonzero(fine), 2):
            turn[first, second] = self.rng.uniform(-1, 1) * MAX_TURN_RADIANS / (fine.sum() - 1)
        zoom = np.exp(self.rng.uniform(-1, 1) * MAX_LOG_ZOOM * strength * fine)
        spacing = np.array(self.plan.spacing_mm)
        return expm((turn - turn.T) * strength) * zoom * spacing / spacing[:, None]

    def _recoloured(self, phases: Tensor, strength: float) -> Tensor:
        """Other contrast, brightness, shading and noise, and now and then one phase less."""
        gain, shift = self.rng.normal(0, CONTRAST_SPREAD * strength, (2, len(phases), 1, 1, 1))
        is_present = phases.flatten(1).any(dim=1).cpu().numpy()
        if is_present.sum() > 1 and self.rng.random() < PHASE_DROP_SHARE:
            is_present[self.rng.choice(np.flatnonzero(is_present))] = False
        change = np.stack([np.exp(gain), shift]) * is_present[:, None, None, None]
        gains, shifts = torch.from_numpy(change).to(phases)
        bend, knee = torch.from_numpy(self.rng.normal(0, 1, change.shape)).to(phases)
        phases = torch.addcmul(phases, (phases - knee).clamp_(-1, 1), bend * BEND_SPREAD * strength)
        slopes = self.rng.normal(0, SHADING_SPREAD * strength, 3) * 2 / self.plan.patch
        phases += self.offsets @ torch.from_numpy(slopes).to(phases)
        if self.rng.random() < 0.2:
            noise = torch.randn(phases.shape, generator=self.generator, device=self.device)
            phases = phases + noise * self.rng.uniform(
                0, MAX_ORGAN_NOISE if self.plan.within_organ else MAX_NOISE
            )
        return torch.addcmul(shifts, phases, gains)
