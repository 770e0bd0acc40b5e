"""The cumulative incidence from two hazard models: of the event, and of those that compete."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from hepatica.core import (
    Floats,
    FollowUp,
    Inputs,
    Integers,
    Outcome,
    Predictions,
    Predictor,
    TrainingSet,
    hazard_of,
)

from .._blocks import in_blocks

# Events count as tied within each of this many even steps up to a horizon.
STEPS = 250
# Keeps a block of rows within the processor's cache.
MIN_WIDTH = 64


@dataclass(frozen=True, eq=False)
class CauseSpecific(Predictor):
    """``event`` and ``competing`` each give the risk by the horizon were the other not there.

    ``shares`` are each cause's baseline hazard in each step of time, over its sum by the horizon.
    That is the end of the step ``horizon_step``, and ``curve_steps`` end at the ``curve_times``.
    """

    axes: ClassVar = {"shares": "cause step", "curve_steps": "time"}

    event: Predictor
    competing: Predictor
    shares: Floats
    horizon_step: int
    curve_steps: Integers

    def probability(self, inputs: Inputs) -> Floats:
        risk = self._risks(inputs, [self.horizon_step])
        return np.hstack([1 - risk, risk])

    def predict(self, inputs: Inputs, folder: Path | None = None) -> Predictions:
        risks = self._risks(inputs, [self.horizon_step, *self.curve_steps])
        risk, curve = np.split(risks, [1], axis=1)
        accrual = hazard_of(curve) / hazard_of(risk) if len(self.curve_steps) else None
        return Predictions(np.hstack([1 - risk, risk]), accrual=accrual)

    def check_cases(self, inputs: Inputs) -> dict[int, str]:
        return self.event.check_cases(inputs)

    def _risks(self, inputs: Inputs, steps: Sequence[int]) -> Floats:
        """The (row, step) cumulative incidence."""
        causes = self.event, self.competing
        hazards = np.array([hazard_of(cause.probability(inputs)[:, 1]) for cause in causes])
        eventful = np.flatnonzero(self.shares[:, : max(steps) + 1].any(axis=0))
        shares, passed = self.shares[:, eventful], np.searchsorted(eventful, steps, side="right")
        return in_blocks(
            lambda rows: _incidence(hazards[:, rows], shares, passed.tolist()),
            len(inputs),
            width=max(len(steps), MIN_WIDTH),
        )


def _incidence(hazards: Floats, shares: Floats, counts: Sequence[int]) -> Floats:
    """By the product limit, after each of the ``counts`` of steps, from (cause, row) hazards."""
    incidence, free = np.zeros_like(hazards[0]), np.ones_like(hazards[0])
    highest, reached = shares.T @ np.fmax.reduce(hazards, axis=1, initial=0), {0: incidence}
    for count, (both, most) in enumerate(zip(shares.T, highest, strict=True), 1):
        either = both @ hazards
        # No more than all who are left can have an event.
        exposed = free / np.maximum(either, 1) if most > 1 else free
        incidence, free = incidence + both[0] * exposed, free - exposed * either
        if count in counts:
            reached[count] = incidence
    return np.minimum([reached[count] * hazards[0] for count in counts], 1).T


def cause_specific(
    learn: Callable[[Sequence[TrainingSet]], Sequence[Predictor]], sets: Sequence[TrainingSet]
) -> list[CauseSpecific]:
    """``learn`` fits a hazard model to each cause, with the other one censored."""
    own = [_of_cause(one, one.outcome.labels) for one in sets]
    others = [_of_cause(one, one.outcome.is_competing.astype(int)) for one in sets]
    fitted = []
    for causes, fits in zip(
        zip(own, others, strict=True), zip(learn(own), learn(others), strict=True), strict=True
    ):
        ends, horizon_step, curve_steps = cause_steps(causes[0].outcome)
        baselines = np.array(
            [
                baseline_hazard(fit.probability(cause.inputs)[:, 1], cause.outcome, ends)
                for fit, cause in zip(fits, causes, strict=True)
            ]
        )
        shares = np.diff(baselines, prepend=0) / np.maximum(baselines[:, [horizon_step]], 1e-9)
        fitted.append(CauseSpecific(*fits, shares, horizon_step, curve_steps))
    return fitted


def baseline_hazard(risk: Floats, outcome: Outcome, at: Floats) -> Floats:
    """Breslow's cumulative hazard at some times, over that at the horizon of the risks."""
    assert isinstance(outcome.kind, FollowUp)
    scores = np.log(hazard_of(risk))
    return outcome.kind.likelihood(outcome, np.float64).cumulative_hazard(scores, at)


def _of_cause(one: TrainingSet, labels: Integers) -> TrainingSet:
    return replace(one, outcome=replace(one.outcome, labels=labels, competing=None))


def cause_steps(outcome: Outcome) -> tuple[Floats, int, Integers]:
    kind, (_, horizon) = outcome.kind, outcome.follow_up
    assert isinstance(kind, FollowUp)
    curve = kind.curve_times if kind.horizons else np.zeros(0)
    even = np.linspace(0, [horizon, float(curve.max(initial=horizon))], STEPS + 1)[1:]
    ends = np.union1d(even, curve)
    return ends, int(np.searchsorted(ends, horizon)), np.searchsorted(ends, curve)
