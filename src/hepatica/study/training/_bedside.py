"""What a study does for the bedside model."""

from collections.abc import Mapping
from dataclasses import replace

from hepatica import report, validation
from hepatica.cohort import Cohort
from hepatica.core import Predictor, TrainingSet
from hepatica.plan import Plan
from hepatica.validation import Run

BEDSIDE, FULL = "bedside", "auto"


def with_full_model(plan: Plan, cohort: Cohort) -> Plan:
    """The small model is measured against the full one, unless scans would make that take hours."""
    names = {model.strip().lower() for model in plan.models if isinstance(model, str)}
    if BEDSIDE not in names or FULL in names or cohort.inputs.scans:
        return plan
    return replace(plan, models=[*plan.models, FULL])


def bedside_record(
    fits: Mapping[str, Predictor], run: Run, data: TrainingSet
) -> report.Bedside | None:
    if BEDSIDE not in fits:
        return None
    choice = validation.choice(run.folds[BEDSIDE], run.folds.get(FULL), data)
    return report.Bedside(choice, fits[BEDSIDE].predict(data.inputs[:1]).accrual)
