"""How near a risk's interval is to the one that many more refits give, before and after condensing.

python benchmarks/risk_intervals.py
"""

import numpy as np
import pandas as pd
from side_by_side import data_folder

from hepatica import read_cohort
from hepatica.core import Pipeline, TrainingSet
from hepatica.models import half_samples, with_refits
from hepatica.models._intervals import log_odds
from hepatica.tabular import AutoClassifier, ChainedImputer, LogisticModel

MODELS = {"auto": AutoClassifier(), "logistic": Pipeline([ChainedImputer()], LogisticModel())}
REFERENCE_REFITS = 60


def log_width_ratios(model, path):
    """For held-out rows: with the 12 refits run, and with them condensed."""
    table = pd.read_csv(path)
    cohort = read_cohort(table, table.columns[-1], positive=table.iloc[0, -1])
    data = TrainingSet(cohort.inputs, cohort.outcome, cohort.groups)
    (split,) = data.holdouts(0.25, data.rng())
    train, new = data.subset(split.train), data.inputs[split.test]
    own, others = half_samples(train), train.holdouts(0.5, train.rng(), REFERENCE_REFITS)
    halves = [train.subset(half.train, seed) for seed, half in enumerate(own + others)]
    whole, *refits = model.learn([train, *halves])
    condensed = with_refits(whole, refits[: len(own)], train)
    added = np.sum(1 / np.array(train.patients_per_class()))

    def variance(some):
        return np.var([log_odds(one.probability(new)) for one in some], axis=0, ddof=1) + added

    reference = variance(refits[len(own) :])
    variances = variance(refits[: len(own)]), condensed.variance_of(new, whole.probability(new))
    return [np.log(one / reference)[:, 1] / 2 for one in variances]


if __name__ == "__main__":
    for name, model in MODELS.items():
        tables = [log_width_ratios(model, one) for one in (data_folder() / "tables").glob("*.csv")]
        for way, ratios in zip(("run", "condensed"), zip(*tables, strict=True), strict=True):
            typical = np.exp(np.mean([one.mean() for one in ratios]))
            error = np.mean([np.sqrt(np.mean(one**2)) for one in ratios])
            narrow = np.mean([np.mean(one < np.log(2 / 3)) for one in ratios])
            print(
                f"{name}, refits {way}, {len(tables)} tables: width {typical:.2f} of the "
                f"reference, RMS log ratio {error:.2f}, {narrow:.1%} under two thirds"
            )
