"""A 3D U-Net that segments, and a VGG-style branch on its encoder that classifies.

The U-Net works on cells of up to 2x2x2 voxels, which its stem folds into channels and its last
layer unfolds again. No layer runs at full resolution, yet every voxel gets its own answer.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

from hepatica.core import Part

from ..files._scan import Shape
from ._torch import Tensor, functional, nn, torch

BRANCH_WIDTH = 32
VOXEL_DROPOUT = 0.1
CASE_DROPOUT = 0.3
# A few labels give noisy gradients, which at full strength would spoil the shared encoder.
BRANCH_GRADIENT_SHARE = 0.1
# Beside fat, air and bone, a faint lesion is a tiny part of the input's variance.
NARROW_WINDOW, NARROW_GAIN = 1.5, 2.0


@dataclass(frozen=True, eq=False)
class UNetLayout(Part):
    """``strides`` begin with the stem's cell. Without a task, its count of outputs is 0.

    The stem sees the first ``narrowed`` phases a second time, in a narrow window.
    """

    phases: int
    structures: int
    classes: int
    widths: tuple[int, ...]
    strides: tuple[Shape, ...]
    kernels: tuple[Shape, ...]
    data_uncertainty: bool
    model_uncertainty: bool
    narrowed: int = 0

    @property
    def cell(self) -> Shape:
        return self.strides[0]

    @property
    def multiple(self) -> Shape:
        """What the sides of an input must be multiples of."""
        return tuple(math.prod(axis) for axis in zip(*self.strides, strict=True))


def to_cells(volumes: Tensor, cell: Shape) -> Tensor:
    """(batch, channel, z, y, x) as (channel, voxel in its cell, batch, z, y, x) of cells."""
    batch, channels, depth, height, width = volumes.shape
    dz, dy, dx = cell
    split = volumes.reshape(batch, channels, depth // dz, dz, height // dy, dy, width // dx, dx)
    return split.permute(1, 3, 5, 7, 0, 2, 4, 6).flatten(1, 3)


def from_cells(cells: Tensor, cell: Shape) -> Tensor:
    """The inverse of `to_cells`."""
    split = cells.unflatten(1, cell).permute(4, 0, 5, 1, 6, 2, 7, 3)
    return split.flatten(6, 7).flatten(4, 5).flatten(2, 3)


def _convolution(inputs: int, outputs: int, kernel: Shape, stride: Shape = (1, 1, 1)) -> nn.Conv3d:
    padding = tuple(side // 2 for side in kernel)
    return nn.Conv3d(inputs, outputs, kernel, stride, padding, bias=False)


def _block(inputs: int, outputs: int, kernel: Shape, stride: Shape = (1, 1, 1)) -> nn.Sequential:
    convolution = _convolution(inputs, outputs, kernel, stride)
    return nn.Sequential(convolution, nn.BatchNorm3d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, width: int, kernel: Shape) -> None:
        super().__init__()
        self.block = _block(width, width, kernel)

    def forward(self, features: Tensor) -> Tensor:
        change = self.block(features)
        # A whole scan's features take longer to allocate than to add.
        return features + change if change.requires_grad else change.add_(features)


class Head(nn.Module):
    """The last layers of a task, which are the only ones that are sampled.

    With data uncertainty a feature is a Gaussian; with model uncertainty each sample drops some
    features. Dropping is done on the weights, so that all samples cost one matrix product.
    """

    def __init__(self, width: int, outputs: int, dropout: float, layout: UNetLayout) -> None:
        super().__init__()
        self.mean = nn.Linear(width, width)
        self.log_variance = nn.Linear(width, width) if layout.data_uncertainty else None
        self.output = nn.Linear(width, outputs)
        self.dropout = dropout if layout.model_uncertainty else 0.0

    def latent(self, features: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """A draw of (row, feature), and each row's divergence from the standard normal."""
        mean = self.mean(features)
        if self.log_variance is None:
            return mean, mean.new_zeros(len(mean))
        # Features start nearly free of noise, which would otherwise slow the first steps.
        log_variance = (self.log_variance(features) - 4).clamp(max=4)
        noise = torch.randn(mean.shape, generator=generator, device=generator.device).to(mean)
        return mean + noise * (log_variance / 2).exp(), gaussian_divergence(mean, log_variance)

    def logits(self, latent: Tensor, samples: int, generator: torch.Generator) -> Tensor:
        """(sample, output, row) in float32; a single sample if there is no dropout."""
        weight = self.output.weight[None]
        if self.dropout:
            shape = (samples, 1, weight.shape[2])
            kept = torch.rand(shape, generator=generator, device=generator.device) >= self.dropout
            weight = weight * kept.to(weight.device) / (1 - self.dropout)
        return self._through(weight, latent)

    def expected_logits(self, features: Tensor) -> Tensor:
        """(output, row) with no sampling at all."""
        return self._through(self.output.weight[None], self.mean(features))[0]

    def _through(self, weight: Tensor, latent: Tensor) -> Tensor:
        products = (weight.flatten(0, 1) @ latent.T).unflatten(0, weight.shape[:2])
        return products.float() + self.output.bias[:, None]


def gaussian_divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL divergence from the standard normal, averaged over the last axis."""
    return (mean.square() + log_variance.exp() - log_variance - 1).mean(dim=-1) / 2


class _Branch(nn.Module):
    """Two VGG stages, pooled where the lesion is thought to be and where attention falls."""

    def __init__(self, inputs: int, layout: UNetLayout) -> None:
        super().__init__()
        self.shrink = layout.strides[2]
        self.stages = nn.Sequential(
            *self._stage(inputs + 1, layout.kernels[1]),
            nn.MaxPool3d(self.shrink),
            *self._stage(BRANCH_WIDTH, layout.kernels[2]),
        )
        self.attention = nn.Linear(BRANCH_WIDTH, 1)
        self.norm = nn.LayerNorm(BRANCH_WIDTH)

    @staticmethod
    def _stage(inputs: int, kernel: Shape) -> list[nn.Module]:
        return [*_block(inputs, BRANCH_WIDTH, kernel), *_block(BRANCH_WIDTH, BRANCH_WIDTH, kernel)]

    def forward(self, encoded: Tensor, lesion: Tensor) -> Tensor:
        joined = torch.cat([encoded, lesion.to(encoded.dtype)], dim=1)
        features = self.stages(joined.contiguous(memory_format=torch.channels_last_3d))
        features = features.flatten(2).transpose(1, 2)
        nearness = functional.max_pool3d(lesion, self.shrink).flatten(1)
        weights = (self.attention(features)[..., 0] + (nearness + 0.01).log()).softmax(dim=1)
        return self.norm((weights[..., None] * features).sum(dim=1))


class Network(nn.Module):
    def __init__(self, layout: UNetLayout) -> None:
        super().__init__()
        self.layout = layout
        widths, kernels, cell_voxels = layout.widths, layout.kernels, math.prod(layout.cell)
        entries = [_block((layout.phases + layout.narrowed) * cell_voxels, widths[0], kernels[0])]
        for (above, width), stride, kernel in zip(
            pairwise(widths), layout.strides[1:], kernels[1:], strict=True
        ):
            entries.append(_block(above, width, kernel, stride))
        levels = len(widths) if layout.structures else 2
        self.encoder = nn.ModuleList(
            nn.Sequential(entries[level], _Residual(widths[level], kernels[level]))
            for level in range(levels)
        )
        if layout.structures:
            self.narrowers = nn.ModuleList(
                _convolution(below, width, (1, 1, 1)) for width, below in pairwise(widths)
            )
            self.decoder = nn.ModuleList(map(_Residual, widths[:-1], kernels[:-1], strict=True))
            outputs = (layout.structures + 1) * cell_voxels
            self.voxel_head = Head(widths[0], outputs, VOXEL_DROPOUT, layout)
        if layout.classes:
            self.branch = _Branch(widths[1], layout)
            self.case_head = Head(BRANCH_WIDTH, layout.classes, CASE_DROPOUT, layout)

    def initialise(self, generator: torch.Generator) -> None:
        for module in self.modules():
            if isinstance(module, nn.Conv3d | nn.Linear):
                nn.init.kaiming_uniform_(module.weight, a=math.sqrt(5), generator=generator)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)
        if self.layout.structures:
            # Most voxels are background; starting there saves the first hundred steps.
            self.voxel_head.output.bias.data[: math.prod(self.layout.cell)] = 3.0

    def taught_by_labels_alone(self) -> list[Tensor]:
        if not self.layout.structures:
            return list(self.parameters())
        parts = (self.branch, self.case_head) if self.layout.classes else ()
        return [weights for part in parts for weights in part.parameters()]

    def encode(self, images: Tensor) -> list[Tensor]:
        """Each level's features of (batch, phase, z, y, x) images."""
        if narrowed := self.layout.narrowed:
            narrow = images[:, :narrowed].clamp(-NARROW_WINDOW, NARROW_WINDOW) * NARROW_GAIN
            images = torch.cat([images, narrow], dim=1)
        cells = to_cells(images, self.layout.cell).flatten(0, 1).transpose(0, 1)
        features = cells.contiguous(memory_format=torch.channels_last_3d)
        levels = []
        for level in self.encoder:
            features = level(features)
            levels.append(features)
        return levels

    def decode(self, levels: list[Tensor]) -> Tensor:
        """(cell, feature), with cells in (batch, z, y, x) order."""
        features = levels[-1]
        for level in reversed(range(len(self.decoder))):
            narrow = self.narrowers[level](features)
            enlarged = functional.interpolate(narrow, size=levels[level].shape[2:])
            features = self.decoder[level](enlarged.add_(levels[level]))
        return features.permute(0, 2, 3, 4, 1).flatten(0, 3)

    def voxel_probability(self, logits: Tensor) -> Tensor:
        """(..., output, cell) logits as (..., background and structures, voxel in cell, cell)."""
        return logits.unflatten(-2, (self.layout.structures + 1, -1)).softmax(dim=-3)

    def describe(self, levels: list[Tensor], lesion: Tensor | None) -> Tensor:
        """(batch, feature) for the class. ``lesion`` is the predicted share of each stem cell."""
        encoded = levels[1]
        if lesion is None:
            return self.branch(encoded, encoded.new_zeros(len(encoded), 1, *encoded.shape[2:]))
        lesion = lesion.detach().reshape(len(encoded), 1, *levels[0].shape[2:])
        encoded = encoded.detach().lerp(encoded, BRANCH_GRADIENT_SHARE)
        return self.branch(encoded, functional.avg_pool3d(lesion, self.layout.strides[1]))


def new_network(layout: UNetLayout) -> Network:
    """A network whose weights are still to be set, made without drawing from the global seed."""
    with torch.random.fork_rng(devices=[]):
        return Network(layout).to(memory_format=torch.channels_last_3d)
