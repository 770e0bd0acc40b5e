"""A risk's interval, from how far it moves when the model is refitted on other patients."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hepatica.core import Floats, Inputs, Predictions, Predictor, Wrapper

# No cohort of this kind can tell apart risks beyond these.
SMALLEST_RISK = 1e-4


def log_odds(probability: Floats) -> Floats:
    clipped = np.clip(probability, SMALLEST_RISK, 1 - SMALLEST_RISK)
    return np.log(clipped / (1 - clipped))


def with_interval(predictions: Predictions, half_width: Floats) -> Predictions:
    """``half_width`` is on the scale of log odds."""
    probability = predictions.probability
    centre = log_odds(probability)
    low, high = (1 / (1 + np.exp(-centre - side * half_width)) for side in (-1, 1))
    return replace(
        predictions, low=np.minimum(low, probability), high=np.maximum(high, probability)
    )


@dataclass(frozen=True, eq=False)
class Refitted(Wrapper):
    """A model fitted on all patients, and refits on random halves of them.

    Fits on halves vary about as much as the whole fit would over new cohorts (the delete-half
    jackknife). The halves keep the classes' shares, so ``share_variance`` adds how much each
    share's log odds would vary. ``quantile`` turns a standard deviation into half a 95% interval.
    """

    refits: tuple[Predictor, ...]
    share_variance: Floats
    quantile: float

    def predict(self, inputs: Inputs, folder: Path | None = None) -> Predictions:
        refitted = [log_odds(refit.probability(inputs)) for refit in self.refits]
        half_width = self.quantile * np.sqrt(np.var(refitted, axis=0, ddof=1) + self.share_variance)
        return with_interval(self.predictor.predict(inputs, folder), half_width)
