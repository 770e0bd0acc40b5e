import numpy as np
import pytest

from hepatica.core import UNLABELLED, Inputs, Outcome, TrainingSet
from hepatica.mri import Scan

SHAPE = (8, 24, 24)
AFFINE = np.array([[0, 0, 1.5, -20], [0, 1.5, 0, 10], [5, 0, 0, 30], [0, 0, 0, 1]])


@pytest.fixture(scope="module", autouse=True)
def narrow_networks():
    """These cases are easy, and a network's cost goes with the square of its width."""
    with pytest.MonkeyPatch.context() as patch:
        for widths in ("WIDTHS", "NARROW_WIDTHS"):
            patch.setattr(f"hepatica.mri._estimator.{widths}", (16, 16, 16, 16))
        yield


@pytest.fixture(scope="session")
def formats(data):
    return data / "scan-formats"


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    """Saves voxels as a new file, and returns its path."""

    def write(voxels, affine=AFFINE, ending=".nii"):
        path = tmp_path_factory.mktemp("scan") / f"scan{ending}"
        Scan(np.asarray(voxels), np.asarray(affine, float)).save(path)
        return str(path)

    return write


@pytest.fixture(scope="session")
def cases_of():
    def cases_of(scans, labels=None, masks=None, points=None, classes=("no", "yes")):
        rows = len(next(iter(scans.values())))
        paths = {name: np.array(column, object) for name, column in scans.items()}
        outcome = Outcome(
            np.full(rows, UNLABELLED) if labels is None else np.array(labels),
            () if labels is None else classes,
            masks=None if masks is None else np.array(masks, object),
        )
        inputs = Inputs(np.zeros((rows, 0)), (), (), scans=paths, points=points)
        return TrainingSet(inputs, outcome, np.arange(rows))

    return cases_of


@pytest.fixture(scope="session")
def blocks(write, cases_of):
    """Sixteen tiny cases with a bright block, which is larger and brighter in class 1."""
    rng, scans, masks = np.random.default_rng(0), [], []
    for row in range(16):
        mask, side = np.zeros(SHAPE, np.uint8), 5 + 4 * (row % 2)
        z, y, x = rng.integers(1, (4, 14, 14))
        mask[z : z + 3, y : y + side, x : x + side] = 1
        scans.append(write(rng.normal(100, 10, SHAPE) + mask * (60 + 90 * (row % 2))))
        masks.append(write(mask))
    return cases_of({"t1": scans}, np.arange(16) % 2, masks)
