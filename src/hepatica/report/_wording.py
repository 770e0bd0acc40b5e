"""The study's outcome, cases and columns in words."""

import math
from collections.abc import Iterable

import numpy as np

from hepatica.cohort import Column
from hepatica.core import Integers, counted, listed
from hepatica.core.metrics import Metric

from ._record import StudyRecord
from .page import Number


def quoted(names: Iterable[str], limit: int = 5) -> str:
    quotes = [f"“{name}”" for name in names]
    if len(quotes) > limit:
        quotes[limit - 1 :] = [f"{len(quotes) - limit + 1} others"]
    return listed(quotes, limit)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def amount(value: float) -> str:
    """A measurement to three or more significant digits, without trailing zeros."""
    if not value:
        return "0"
    decimals = max(0, 2 - math.floor(math.log10(abs(value))))
    if decimals > 6 or abs(value) >= 1e7:
        return Number(value, spec=".2e").text
    # Four digits stay together, as they may be a year.
    grouping = "," if abs(value) >= 1e4 else ""
    text = Number(value, spec=f"{grouping}.{decimals}f").text
    return text.rstrip("0").rstrip(".") if decimals else text


def in_full(value: float) -> str:
    """A round number with all its digits."""
    return Number(float(value), spec=",.10g").text


def setting(share: float) -> str:
    """A threshold or an aim as a percentage, with the digits that it needs."""
    return f"{amount(100 * share)}%"


def case_noun(record: StudyRecord) -> str:
    """Rows are patients unless some patient has several."""
    patients = record.cohort.patient_numbers
    return "patient" if len(np.unique(patients)) == len(patients) else "case"


def cohort_size(record: StudyRecord, rows: Integers | slice = slice(None)) -> str:
    """Of the whole cohort, or of some of its rows."""
    numbers = record.cohort.patient_numbers[rows]
    cases, patients = len(numbers), len(np.unique(numbers))
    if cases == patients:
        return counted(patients, "patient")
    return f"{counted(cases, 'case')} of {counted(patients, 'patient')}"


def why_absent(record: StudyRecord, metric: Metric) -> str:
    """Empty unless the primary model should have had that metric, and has not."""
    return record.assessment.absent[record.assessment.primary].get(metric.key, "")


def class_name(record: StudyRecord, name: str) -> str:
    return record.cohort.schema.class_name(name)


def outcome_phrase(record: StudyRecord) -> str:
    """What is predicted: the positive class of two, or else the column."""
    return f"“{record.cohort.schema.outcome_title}”"


def class_labels(record: StudyRecord) -> list[str]:
    names = [class_name(record, name) for name in record.design.classes]
    return record.kind.class_titles(names, record.cohort.schema.outcome_label)


def column_label(column: Column) -> str:
    has_unit = column.unit is None or column.unit.casefold() in column.title.casefold()
    return column.title if has_unit else f"{column.title} ({column.unit})"


def time_label(record: StudyRecord) -> str:
    schema = record.cohort.schema
    return f"Follow-up ({schema.time_unit or schema.time or 'time'})"


def validation_phrase(record: StudyRecord) -> str:
    design, fold_column = record.design, record.settings.fold_column
    if design.kind == "external":
        if record.is_on_training_cohort:
            return "a cohort that overlaps the one it learned from"
        return "external validation"
    if fold_column and design.kind == "hold-out":
        return f"one split by “{fold_column}”"
    if fold_column:
        return f"cross-validation over the {design.folds} values of “{fold_column}”"
    if design.kind == "hold-out":
        return counted(design.repeats, "random hold-out")
    repeats = f", repeated {design.repeats} times" if design.repeats > 1 else ""
    return f"{design.folds}-fold cross-validation{repeats}"
