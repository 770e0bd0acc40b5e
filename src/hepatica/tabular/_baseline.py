"""From relative hazards to risks by the horizon."""

from dataclasses import replace

import numpy as np

from hepatica.core import Floats, Outcome

from ._likelihoods import Partial
from ._links import LARGEST_SCORE, probabilities, softmax

BISECTIONS = 30
# Bounds the say of one patient with an extreme value.
LEAST_RISK = 1e-3
STRETCHES = np.geomspace(0.5, 2.5, 33)
# The prior standard deviation of a stretch's logarithm.
STRETCH_SPREAD = 0.25


def followed_until(outcome: Outcome, horizons: float) -> Outcome:
    """The outcome had follow-up ended at a multiple of its horizon, if it has one."""
    if outcome.times is None or outcome.horizon is None:
        return outcome
    end = horizons * outcome.horizon
    events = np.where(outcome.times <= end, outcome.labels, 0)
    return replace(outcome, labels=events, times=np.minimum(outcome.times, end))


def horizon_stretch(held_out: Floats, outcome: Outcome) -> float:
    """The factor on held-out log hazards that best tells who has the event by the horizon.

    Hazards are seldom proportional, so a slope that orders the events well may be too flat or too
    steep for the risk at one time. Patients censored before the horizon have no say.
    """
    assert outcome.times is not None and outcome.horizon is not None
    is_known = (outcome.strata == 1) | (outcome.times >= outcome.horizon)
    if len(np.unique(has_event := outcome.strata[is_known])) < 2:
        return 1.0
    scores = STRETCHES[:, None] * (held_out[is_known] - held_out.mean())
    offsets = _offsets_for_share(scores, has_event.mean())
    risks = probabilities((scores + offsets[:, None])[..., None], "hazard")
    given = risks[:, np.arange(len(has_event)), has_event]
    surprise = (np.log(STRETCHES) / STRETCH_SPREAD) ** 2 / 2
    return float(softmax(np.log(given + LEAST_RISK).sum(axis=1) - surprise) @ STRETCHES)


def hazard_offset(scores: Floats, outcome: Outcome) -> float:
    """The log baseline hazard at which the rows' risks add up to their events by the horizon.

    A patient censored earlier counts with their remaining risk under Breslow's baseline. That
    baseline alone balances hazards, not risks, and overstates the mean risk of shrunken scores.
    """
    likelihood = Partial(outcome, np.float64)
    as_one_fit, all_rows = scores[None, None], np.ones((1, 1, len(scores)))
    by_horizon = np.exp(scores + likelihood.offset(as_one_fit, all_rows).item())
    while_followed = likelihood.expected(as_one_fit, all_rows)[0, 0]
    remaining = -np.expm1(np.minimum(while_followed - by_horizon, 0))
    events = np.where(outcome.strata == 1, 1, remaining).mean()
    return float(_offsets_for_share(scores[None], events)[0])


def _offsets_for_share(scores: Floats, share: float) -> Floats:
    """For each fit of (fit, row) log hazards, the offset that gives this mean risk."""
    offsets, step = np.zeros(len(scores)), LARGEST_SCORE
    for _ in range(BISECTIONS):
        hazards = np.exp(np.minimum(scores + offsets[:, None], LARGEST_SCORE))
        offsets += np.sign(share + np.expm1(-hazards).mean(axis=1)) * (step := step / 2)
    return offsets
