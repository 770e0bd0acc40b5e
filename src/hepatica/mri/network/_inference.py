"""Running a trained network on one whole scan."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatica.core import Floats, Integers

from .._plan import ScanPlan
from ..files._scan import bounding_box
from ..training._patches import cut, window_start
from ._device import full_precision, memory_errors
from ._network import Network, from_cells
from ._torch import Tensor, torch

VOXEL_SAMPLES = 8
# Cells surer than this in every voxel are not sampled; no sample would change them.
SURE = 0.99
SUSPECT = 0.3
# The mirrored pass is made if it covers few voxels, or a small share of the scan.
SECOND_LOOK_VOXELS, SECOND_LOOK_SHARE = 500_000, 0.25
# Whether a small lesion is seen depends on where the network's cells fall on it.
ORGAN_LOOKS, LOOK_STEP = 4, 3
SLAB_VOXELS = 4_000_000
# In cells of the deepest level; about the reach of the network.
SLAB_HALO = 4


@dataclass(frozen=True, eq=False)
class Runner:
    """Images are (phase, z, y, x) on the plan's working grid.

    Samples are drawn afresh from one seed, so a case's result depends on that case alone. It is
    worked out in float32, as bfloat16 would move a mask's edge from one computer to the next.
    """

    network: Network
    plan: ScanPlan
    device: torch.device

    def segment(self, image: NDArray[Any]) -> Floats:
        """Several looks at an organ; else one, and a second round what it found."""
        if self.plan.within_organ:
            return self.several_looks(image, VOXEL_SAMPLES)
        probability = self.single_pass(image, VOXEL_SAMPLES)
        box = bounding_box(probability[0] < 1 - SUSPECT, np.floor_divide(self.plan.patch, 2))
        affordable = max(SECOND_LOOK_VOXELS, SECOND_LOOK_SHARE * image[0].size)
        if self.plan.mirrors and image[0][box].size <= affordable:
            probability[:, *box] += self._second_look(image, box)
            probability[:, *box] /= 2
        return probability

    def several_looks(self, image: NDArray[Any], samples: int = 0) -> Floats:
        """The mean of passes over the image, each shifted a little and half of them mirrored."""
        shape, multiple = np.array(image.shape[1:]), np.array(self.network.layout.multiple)
        total = np.zeros((len(self.plan.structures) + 1, *shape), np.float32)
        for look in range(ORGAN_LOOKS):
            is_mirrored = self.plan.mirrors and 2 * look >= ORGAN_LOOKS
            across = slice(None, None, -1 if is_mirrored else 1)
            shift = LOOK_STEP * look % multiple
            size = self._block_shape(shape + shift)
            probability = self.single_pass(cut(image[..., across], -shift, size, np.nan), samples)
            total[..., across] += probability[:, *map(slice, shift, shift + shape, strict=True)]
        return total / ORGAN_LOOKS

    def _second_look(self, image: NDArray[Any], box: tuple[slice, ...]) -> Floats:
        """Mirrored, and with the cells' corners where the first pass had their middles."""
        middle = self._padding(image)[0] + np.array(self.network.layout.cell) // 2
        corner = np.r_[middle[:2] - [box[0].start, box[1].start], box[2].stop - middle[2]]
        mirrored = image[:, *box][..., ::-1]
        return self.single_pass(mirrored, VOXEL_SAMPLES, corner)[..., ::-1]

    def _block_shape(self, least: Integers) -> Integers:
        """The smallest block that holds this shape and that the network can take."""
        multiple = self.network.layout.multiple
        return np.maximum(-(-least // multiple) * multiple, self.plan.patch)

    def _padding(
        self, image: NDArray[Any], corner: Integers | None = None
    ) -> tuple[Integers, Integers]:
        """The start and shape of the block round an image, with a cell beginning at ``corner``."""
        shape, layout = np.array(image.shape[1:]), self.network.layout
        least = shape if corner is None else shape + layout.cell - 1
        padded = self._block_shape(least)
        origin = (shape - padded) // 2
        return origin if corner is None else origin + (corner - origin) % layout.cell, padded

    @torch.inference_mode()
    @full_precision()
    @memory_errors()
    def single_pass(
        self, image: NDArray[Any], samples: int = 0, corner: Integers | None = None
    ) -> Floats:
        """The probability of the background and each structure, as (class, z, y, x).

        The network is convolutional throughout, so it takes the scan whole, with no sliding
        window; only a very large one is cut into slabs.
        """
        shape, multiple = np.array(image.shape[1:]), np.array(self.network.layout.multiple)
        origin, padded = self._padding(image, corner)
        probability = np.empty((len(self.plan.structures) + 1, *shape), np.float32)
        for start, size, kept_start, kept_size in _slabs(padded, multiple):
            block = self._segment_block(cut(image, origin + start, size, np.nan), samples)
            low = np.maximum(origin + kept_start, 0)
            high = np.minimum(origin + kept_start + kept_size, shape)
            within = map(slice, low - origin - start, high - origin - start, strict=True)
            probability[:, *map(slice, low, high, strict=True)] = block[:, *within]
        return probability

    @torch.inference_mode()
    @full_precision()
    @memory_errors()
    def class_logits(self, image: NDArray[Any], centre: Floats | None, samples: int) -> Floats:
        """(sample, class) from the patch round a place, or else round the middle."""
        centre = np.divide(image.shape[1:], 2) if centre is None else centre
        network, generator, lesion = self.network, self._generator(), None
        start = window_start(centre, self.plan.patch, image.shape[1:])
        levels = self._encode(cut(image, start, self.plan.patch, np.nan))
        if network.layout.structures:
            logits = network.voxel_head.expected_logits(network.decode(levels))
            lesion = self.plan.lesion_share(network.voxel_probability(logits).mean(dim=1))
        features = network.describe(levels, lesion)
        latent, _ = network.case_head.latent(features.expand(samples, -1), generator)
        draws = network.case_head.logits(latent, samples, generator).expand(samples, -1, -1)
        return draws.diagonal(dim1=0, dim2=2).T.double().cpu().numpy()

    def _generator(self) -> torch.Generator:
        # A GPU's generator would draw other samples from the same seed, and give another risk.
        return torch.Generator().manual_seed(0)

    def _encode(self, block: NDArray[Any]) -> list[Tensor]:
        return self.network.encode(self.plan.scaled(torch.from_numpy(block).to(self.device))[None])

    def _segment_block(self, block: NDArray[Any], samples: int) -> Floats:
        network, layout = self.network, self.network.layout
        features = network.decode(self._encode(block))
        probability = network.voxel_probability(network.voxel_head.expected_logits(features))
        if samples and (layout.data_uncertainty or layout.model_uncertainty):
            unsure = torch.nonzero(probability.amax(dim=0).amin(dim=0) < SURE)[:, 0]
            probability[..., unsure] = self._sampled(features[unsure], samples)
        cells = (1, *np.floor_divide(block.shape[1:], layout.cell).tolist())
        return from_cells(probability.unflatten(-1, cells), layout.cell)[0].cpu().numpy()

    def _sampled(self, features: Tensor, samples: int) -> Tensor:
        head, generator, draws = self.network.voxel_head, self._generator(), []
        for _ in range(samples):
            logits = head.logits(head.latent(features, generator)[0], 1, generator)
            draws.append(self.network.voxel_probability(logits[0]))
        return torch.stack(draws).mean(dim=0)


def _slabs(
    shape: Integers, multiple: Integers
) -> Iterator[tuple[Integers, Integers, Integers, Integers]]:
    """The start and size of each slab with its halo, and of the part of it that is kept."""
    axis = int(np.argmax(shape // multiple))
    length, unit, along = int(shape[axis]), int(multiple[axis]), np.arange(3) == axis
    count = math.ceil(shape.prod() / SLAB_VOXELS)
    thickness = max(math.ceil(length / unit / count), SLAB_HALO) * unit
    for first in range(0, length, thickness):
        last = min(first + thickness, length)
        low, high = max(first - SLAB_HALO * unit, 0), min(last + SLAB_HALO * unit, length)
        yield (
            along * low,
            np.where(along, high - low, shape),
            along * first,
            np.where(along, last - first, shape),
        )
