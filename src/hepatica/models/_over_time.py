"""From a risk by one horizon to the whole curve, which never falls."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from hepatica.core import (
    Classifier,
    Finding,
    FollowUp,
    Inputs,
    Outcome,
    Predictor,
    TrainingSet,
    hazard_of,
    offsets_for_share,
)
from hepatica.tabular import baseline_hazard

from ._accruing import Accruing

MIN_HAZARD = 1e-12


class OverTime(Classifier):
    """A classifier of follow-up, with a curve for each patient, on Breslow's baseline.

    Hazards seldom stay proportional for long. So past the first horizon, where a model's risk
    factors may ``fade``, it is the odds that do, at the level that gives the right mean risk.
    """

    accepts_missing: ClassVar[bool] = True

    def __init__(self, classifier: Classifier, *, fade: bool) -> None:
        self.classifier = classifier
        self.fade = fade

    def learn(self, sets: Sequence[TrainingSet]) -> list[Predictor]:
        return list(map(self._with_curve, self.classifier.learn(sets), sets, strict=True))

    def _with_curve(self, predictor: Predictor, training: TrainingSet) -> Predictor:
        if predictor.predict(training.inputs[:1]).accrual is not None:
            return predictor
        kind = training.outcome.kind
        assert isinstance(kind, FollowUp)
        first, times = kind.step_of(kind.horizons[0]), kind.curve_times
        risk = predictor.probability(training.inputs)[:, 1]
        hazard = np.maximum(baseline_hazard(risk, training.outcome, times), MIN_HAZARD)
        accrual = hazard / hazard[first]
        if self.fade:
            event_free, _ = kind.event_free(training.outcome, times[first:])
            log_odds = np.log(np.expm1(hazard_of(risk)))
            offsets = offsets_for_share(log_odds, 1 - event_free, "logit")
            accrual[first:] = np.exp(offsets - offsets[0])
        return Accruing(predictor, accrual, self.fade)

    def check_cases(self, inputs: Inputs, outcome: Outcome) -> dict[int, str]:
        return self.classifier.check_cases(inputs, outcome)

    def findings(self, inputs: Inputs) -> list[Finding]:
        return self.classifier.findings(inputs)

    def check_size(self, rows: int) -> None:
        self.classifier.check_size(rows)

    @property
    def learns_follow_up(self) -> bool:
        return True
