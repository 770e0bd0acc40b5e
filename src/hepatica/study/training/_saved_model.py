"""The primary model of a study, as it is saved."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hepatica import validation
from hepatica.cohort import Cohort, fewest_values
from hepatica.core import Predictor, TrainingSet
from hepatica.models import AssembledModel, Model, causes_of, equation_of, with_draws, with_refits
from hepatica.plan import Plan
from hepatica.tabular import Values
from hepatica.validation import Assessment, FoldResult, Run

from .._fingerprint import cases_digest
from .._overlap import stored_sketch
from ._record import level_names

DRAWS = 20


def saved_model(
    assembled: Mapping[str, AssembledModel],
    run: Run,
    assessment: Assessment,
    cohort: Cohort,
    data: TrainingSet,
    plan: Plan,
) -> Model:
    name = assessment.primary
    whole, *halves = (refit.predictor for refit in run.refits if refit.predictor is not None)
    threshold, rule_in = _thresholds(run.folds[name], data, plan)
    asked: tuple[str, ...] = ()
    if assembled[name].chooses_columns or assembled[name].terms:
        causes = causes_of(whole, cohort.schema)
        cohort = _with_own_columns(cohort, causes[0] if causes else whole)
        asked = cohort.inputs.names
    if assembled[name].chooses_columns:
        whole = with_draws(whole, data.with_inputs(cohort.inputs), plan.imputations or DRAWS)
    elif plan.imputations and not assembled[name].imputations:
        whole = with_draws(whole, data, plan.imputations)
    return Model(
        name=name,
        title=assembled[name].title,
        description=assembled[name].description,
        schema=cohort.schema,
        predictor=with_refits(whole, halves, data, asked) if halves else whole,
        threshold=threshold,
        rule_in=rule_in,
        sensitivity=plan.sensitivity,
        specificity=plan.specificity,
        prevalence=plan.prevalence,
        metrics=assessment.metrics[name],
        cases=len(cohort),
        case_mix=validation.case_mix(
            cohort.inputs, data.outcome, level_names(cohort.schema), cohort.patient_numbers
        ),
        training_digest=cases_digest(cohort.inputs),
        training_sketch=stored_sketch(cohort),
        simulated=cohort.simulated,
    )


def _with_own_columns(cohort: Cohort, predictor: Predictor) -> Cohort:
    """The cohort as a saved equation of some of its columns knows it."""
    equation = equation_of(predictor, cohort.schema)
    assert equation is not None
    places = [at for at, name in enumerate(cohort.inputs.names) if name in equation.columns]
    inputs = Values().only(cohort.inputs.only(places))
    schema = replace(
        cohort.schema,
        columns=tuple(cohort.schema.value_columns[at] for at in places),
        fewest_values=fewest_values(inputs),
        mask=None,
        outline=None,
    )
    return replace(cohort, inputs=inputs, schema=schema)


def _thresholds(
    folds: Sequence[FoldResult], data: TrainingSet, plan: Plan
) -> tuple[float, float | None]:
    """To the fit on all rows, the study's folds are inner folds."""
    aims = plan.sensitivity, plan.specificity
    if aims == (None, None):
        return validation.DEFAULT_THRESHOLD, None
    chosen = []
    for repeat in sorted({fold.split.repeat for fold in folds}):
        own = [fold for fold in folds if fold.split.repeat == repeat]
        rows = np.concatenate([fold.split.test for fold in own])
        risk = np.concatenate([fold.predictions.probability[:, 1] for fold in own])
        chosen.append(validation.choose_thresholds(risk, data.outcome[rows], *aims))
    threshold, rule_in = np.median(np.array(chosen, dtype=float), axis=0).tolist()
    return threshold, None if None in aims else rule_in
