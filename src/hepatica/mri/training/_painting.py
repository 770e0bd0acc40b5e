"""Synthetic lesions, painted into the organ of a training patch.

A few dozen scans hold too few lesions to learn from. Painted ones take their contrast in every
phase from the real ones, and come in all sizes and places.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from hepatica.core import Floats, Integers

from .._plan import ScanPlan
from ..files._scan import bounding_box
from ..network._torch import Tensor, functional, torch
from ._anatomy import OrganSummary

PAINTED_SHARE = 0.95
MAX_PAINTED = 5
SPARE_TRIES = 2
LOOK_ALIKE_SHARE = 0.5
LOOK_ALIKE_RADII_MM = (12.0, 40.0)
# A dark patch that only grazes a liver is more often its gallbladder or the stomach.
MIN_SHARE_INSIDE = 0.8
# Most are small, as those are the ones that a network misses.
SMALL_RADII_MM, LARGE_RADII_MM = (3.0, 12.0), (14.0, 60.0)
LARGE_SHARE = 0.18
FINDER_LARGE_SHARE = 0.4
EDGE_MM = (0.4, 1.8)
# People outline a lesion a little outside its visible edge.
MAX_HALO_MM = 1.5
# Painted lesions reach well past the real ones' contrasts, as the next patient's may.
LOG_CONTRAST_MEAN, LOG_CONTRAST_SPREAD = 0.1, 0.4
# How much more contrast a necrotic core may have than the rim.
MAX_CORE_GAIN = 0.8
LOG_ELONGATION_SPREAD = 0.15
MAX_LOBULATION = 0.22
MAX_MOTTLING = 0.35
# In units of the network's input. Fainter lesions would teach it to mark noise and blurred edges.
MIN_CONTRAST = 0.5
# What differs more than this from the lesion's mean, as a vessel does, is painted over.
TEXTURE_SPREADS = 1.3


@dataclass(frozen=True, eq=False)
class Painter:
    """Real lesions' ``contrasts`` as (lesion, phase), their structures' numbers and their shares.

    A painted lesion keeps the organ's label where its number is 0.
    """

    contrasts: Floats
    numbers: Integers
    shares: Floats
    spacing_mm: Floats
    large_share: float

    @classmethod
    def like(cls, organs: Sequence[OrganSummary], plan: ScanPlan) -> Self | None:
        """Every case weighs alike, however many lesions it has."""
        contrasts, numbers, weights = [], [], []
        for organ in organs:
            units = np.where(plan.in_hounsfield, 1, organ.spreads)
            for name, contrast in organ.lesions:
                contrasts.append(contrast / units / plan.windows[: len(units), 3])
                numbers.append(plan.number_of(name) if plan.within_organ else 0)
                weights.append(1 / len(organ.lesions))
        shares = np.multiply(weights, np.abs(contrasts).max(axis=1) >= MIN_CONTRAST)
        if not shares.any():
            return None
        # Mostly large lesions mislead the network that finds the organ.
        large_share = LARGE_SHARE if plan.within_organ else FINDER_LARGE_SHARE
        spacing_mm = np.array(plan.spacing_mm)
        return cls(
            np.array(contrasts), np.array(numbers), shares / shares.sum(), spacing_mm, large_share
        )

    def paint(
        self, phases: Tensor, structures: Tensor, organ: Tensor, rng: np.random.Generator
    ) -> None:
        """Changes the (channel, z, y, x) phases and shares, where ``organ`` has healthy tissue."""
        healthy = organ.cpu().numpy() > 0.5
        if rng.random() > PAINTED_SHARE or not healthy.any():
            return
        places, organ = np.flatnonzero(healthy), organ.clone()
        if rng.random() < LOOK_ALIKE_SHARE:
            outside = (1 - torch.maximum(organ, structures.sum(dim=0))).clamp(min=0)
            self._paint_look_alike(phases, organ > 0.5, outside, rng)
        is_large = rng.random() < self.large_share
        model = rng.choice(len(self.shares), p=self.shares)
        wanted = 1 if is_large else rng.integers(MAX_PAINTED) + 1
        for _ in range(wanted + SPARE_TRIES):
            centre = np.array(np.unravel_index(rng.choice(places), healthy.shape))
            radius_mm = np.exp(rng.uniform(*np.log(LARGE_RADII_MM if is_large else SMALL_RADII_MM)))
            depth_mm = self._depth_mm(organ, centre, radius_mm, rng)
            box = bounding_box((depth_mm > -3 * EDGE_MM[1]).cpu().numpy())
            share = (depth_mm[box] > 0) * organ[box]
            if share.sum() < MIN_SHARE_INSIDE * (depth_mm[box] > 0).sum() + 1:
                continue
            opacity = (
                torch.sigmoid((depth_mm[box] - rng.uniform(0, MAX_HALO_MM)) / rng.uniform(*EDGE_MM))
                * organ[box]
            )
            contrast = self.contrasts[model] * np.exp(
                rng.normal(LOG_CONTRAST_MEAN, LOG_CONTRAST_SPREAD)
            )
            contrast *= max(1, MIN_CONTRAST * (1 + is_large) / np.abs(contrast).max())
            core = (2 * depth_mm[box] / radius_mm).clamp(0, 1) * rng.uniform(0, MAX_CORE_GAIN)
            tissue = self._tissue(phases[:, *box], share > 0.5, contrast, core, rng)
            phases[:, *box] = phases[:, *box].lerp(tissue, opacity)
            if number := self.numbers[model]:
                structures[:, *box] *= 1 - share
                structures[number - 1][box] += share
            organ[box] -= share
            if not (wanted := wanted - 1):
                return

    def _paint_look_alike(
        self, phases: Tensor, organ: Tensor, outside: Tensor, rng: np.random.Generator
    ) -> None:
        """A blob with a lesion's intensity that lies against the organ, and keeps its label."""
        near = ndimage.binary_dilation(organ.cpu().numpy()) & (outside > 0.5).cpu().numpy()
        if not near.any():
            return
        centre = np.array(np.unravel_index(rng.choice(np.flatnonzero(near)), near.shape))
        depth_mm = self._depth_mm(outside, centre, rng.uniform(*LOOK_ALIKE_RADII_MM), rng)
        opacity = torch.sigmoid(depth_mm / EDGE_MM[1]) * outside
        contrast = self.contrasts[rng.choice(len(self.shares), p=self.shares)]
        contrast = contrast * np.exp(rng.normal(LOG_CONTRAST_MEAN, LOG_CONTRAST_SPREAD))
        # The organ's own voxels, shuffled, have its level and its noise.
        values = phases[:, organ]
        drawn = torch.from_numpy(rng.integers(values.shape[1], size=near.shape)).to(phases.device)
        tissue = self._tissue(values[:, drawn], organ, contrast, torch.zeros_like(outside), rng)
        phases.lerp_(tissue, opacity)

    def _depth_mm(
        self, like: Tensor, centre: Integers, radius_mm: float, rng: np.random.Generator
    ) -> Tensor:
        """How far each voxel lies inside a lobulated ellipsoid."""
        steps = self.spacing_mm * np.exp(rng.normal(0, LOG_ELONGATION_SPREAD, 3))
        z, y, x = (
            ((torch.arange(side).to(like) - at) * step).square()
            for side, at, step in zip(
                like.shape, centre + rng.uniform(-0.5, 0.5, 3), steps, strict=True
            )
        )
        distance_mm = (z[:, None, None] + y[:, None] + x).sqrt()
        lobes = self._smooth_noise(like, radius_mm, rng) * rng.uniform(0, MAX_LOBULATION)
        return radius_mm * (1 + lobes) - distance_mm

    def _tissue(
        self,
        phases: Tensor,
        inside: Tensor,
        contrast: Floats,
        core: Tensor,
        rng: np.random.Generator,
    ) -> Tensor:
        """The scan's own noise round a mottled level."""
        values = phases[:, inside] if inside.sum() > 1 else phases.flatten(1)
        level = values.median(dim=1).values[:, None, None, None]
        reach = TEXTURE_SPREADS * values.std(dim=1)[:, None, None, None]
        mottling = self._smooth_noise(phases[0], rng.uniform(6, 20), rng)
        change = torch.from_numpy(contrast).to(phases)[:, None, None, None] * (reach > 0)
        change = change * (1 + core + mottling * rng.uniform(0, MAX_MOTTLING))
        return phases.clamp(level - 2 * reach, level + reach) + change

    def _smooth_noise(self, like: Tensor, grain_mm: float, rng: np.random.Generator) -> Tensor:
        knots = np.ceil(like.shape * self.spacing_mm / grain_mm).astype(int) + 1
        noise = torch.from_numpy(rng.standard_normal((1, 1, *knots), np.float32)).to(like)
        return functional.interpolate(noise, like.shape, mode="trilinear", align_corners=True)[0, 0]
