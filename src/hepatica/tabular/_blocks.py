"""Prediction in bounded memory."""

from collections.abc import Callable

import numpy as np

from hepatica.core import Floats

# Larger blocks leave the processor's cache; on smaller ones, threads only wait for each other.
CELLS_PER_BLOCK = 2**19


def in_blocks(
    compute: Callable[[slice], Floats], rows: int, *, width: int, least_rows: int = 64
) -> Floats:
    """The results of ``compute`` for all rows, which needs ``width`` working cells per row."""
    step = max(least_rows, CELLS_PER_BLOCK // max(width, 1))
    if rows <= step:
        return compute(slice(None))
    first = compute(slice(step))
    result = np.empty((rows, *first.shape[1:]), first.dtype)
    result[:step] = first
    for start in range(step, rows, step):
        result[start : start + step] = compute(slice(start, start + step))
    return result
