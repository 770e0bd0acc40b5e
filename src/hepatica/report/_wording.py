"""The study's outcome, cases and columns in words."""

import math
import re
from collections.abc import Iterable

from hepatica.cohort import Column
from hepatica.core import counted, listed

from ._record import StudyRecord
from .page import Number

_BARE_CODE = re.compile(r"[-+\d.,]+|y|n|yes|no|true|false|positive|negative", re.IGNORECASE)


def quoted(names: Iterable[str], most: int = 5) -> str:
    quotes = [f"“{name}”" for name in names]
    if len(quotes) > most:
        quotes[most - 1 :] = [f"{len(quotes) - most + 1} others"]
    return listed(quotes, most)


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
    text = Number(value, spec=f",.{decimals}f").text
    return text.rstrip("0").rstrip(".") if decimals else text


def setting(share: float) -> str:
    """A threshold or an aim as a percentage, with the digits that it needs."""
    return f"{amount(100 * share)}%"


def case_noun(record: StudyRecord) -> str:
    """Rows are patients unless some patient has several."""
    return "patient" if record.design.cases == record.design.patients else "case"


def cohort_size(record: StudyRecord) -> str:
    design = record.design
    patients = counted(design.patients, "patient")
    if design.cases == design.patients:
        return patients
    return f"{counted(design.cases, 'case')} of {patients}"


def class_name(record: StudyRecord, name: str) -> str:
    """``malignant`` speaks for itself, while ``1`` needs its column."""
    target = record.cohort.schema.target
    return f"{target} = {name}" if target and _BARE_CODE.fullmatch(name) else name


def outcome_phrase(record: StudyRecord) -> str:
    """What is predicted: the positive class of two, or else the column."""
    design = record.design
    if len(design.classes) != 2:
        return f"“{record.cohort.schema.target}”"
    return f"“{class_name(record, design.classes[1])}”{record.cohort.schema.by_horizon}"


def class_labels(record: StudyRecord) -> list[str]:
    if record.design.horizon is not None:
        return ["No event", "Event"]
    return [class_name(record, name) for name in record.design.classes]


def column_label(column: Column) -> str:
    has_unit = column.unit is None or column.unit.casefold() in column.name.casefold()
    return column.name if has_unit else f"{column.name} ({column.unit})"


def validation_phrase(record: StudyRecord) -> str:
    design, fold_column = record.design, record.settings.fold_column
    if design.kind == "external":
        return "its own training cohort" if record.is_on_training_cohort else "external validation"
    if fold_column:
        return f"cross-validation over the {design.folds} values of “{fold_column}”"
    if design.kind == "hold-out":
        return counted(design.repeats, "random hold-out")
    repeats = f", repeated {design.repeats} times" if design.repeats > 1 else ""
    return f"{design.folds}-fold cross-validation{repeats}"
