"""A column of numbers at training: in one unit, and without codes and impossible values."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hepatica.core import DataError, Finding, Floats, counted, listed

from ._analytes import Analyte, measured
from ._cells import filled
from ._missing_codes import missing_codes, suspected_codes
from ._numbers import Numbers
from ._schema import Column
from ._unit_evidence import Verdict, infer_unit, suspected_mixture, thinned, unmixed, weigh_claim
from ._words import spell


@dataclass(frozen=True, eq=False)
class Reading:
    """A predictor, its value in each row, and what there is to say about it."""

    column: Column
    values: Floats
    findings: list[Finding]


def read_measure(column: Column, numbers: Numbers, *, is_firm: bool, hint: str | None) -> Reading:
    """Complete a column of which the name, the codes and any claimed test and unit are known.

    The unit ``is_firm`` if the user gave it. ``hint`` is the likelier of two plausible units.
    """
    name, test = column.name, measured(column.analyte)
    findings = numbers.findings(name)
    ordered = filled(np.sort(numbers.values))
    if codes := missing_codes(ordered, test):
        is_code = np.isin(numbers.values, codes)
        numbers = replace(numbers, values=np.where(is_code, np.nan, numbers.values))
        ordered = ordered[~np.isin(ordered, codes)]
        message = (
            f"{name}: {listed(map(spell, codes))} stands apart from all other values, and is read "
            f"as a code for missing ({counted(int(is_code.sum()), 'cell')})."
        )
        findings.append(Finding("missing_code", name, message))
    verdict = _settle_unit(column, numbers, ordered, is_firm, hint)
    if verdict.remark:
        findings.append(Finding(verdict.kind, name, verdict.remark))
    values, foreign = numbers.in_unit(column.analyte, verdict.unit)
    if foreign:
        raise DataError(
            f"Column {name!r} has cells in {listed(foreign)}, which cannot be converted to the "
            "unit of the others. Write them in one unit, or state it with --unit."
        )
    column = replace(
        column,
        analyte=None if test and not verdict.test else column.analyte,
        unit=verdict.unit or None,
        decimal=numbers.decimal,
        thousands=numbers.thousands,
        codes=column.codes | {spell(code): "" for code in codes},
    )
    reading = Reading(column, values, findings)
    if verdict.test:
        reading = _without_impossible(_in_one_unit(reading, verdict.test), verdict.test)
    if reading.values is not numbers.values:
        ordered = filled(np.sort(reading.values))
    return _described(reading, ordered)


def _settle_unit(
    column: Column, numbers: Numbers, ordered: Floats, is_firm: bool, hint: str | None
) -> Verdict:
    test, unit = measured(column.analyte), column.unit
    bare = thinned(numbers.bare() if numbers.rows_by_unit else ordered)
    in_cells = max(
        numbers.rows_by_unit, key=lambda one: len(numbers.rows_by_unit[one]), default=None
    )
    if test is None:
        return Verdict(None, unit or in_cells)
    if unit := unit or (None if len(bare) else in_cells):
        return weigh_claim(column.name, test, bare, unit, is_firm=is_firm)
    return infer_unit(column.name, test, bare, hint)


def _in_one_unit(reading: Reading, test: Analyte) -> Reading:
    """Where a single value does not tell its unit, a mixture can only be pointed out."""
    name, unit = reading.column.name, reading.column.unit
    if unit is None or not (mixture := unmixed(test, reading.values, unit)).count:
        return reading
    if test.separable:
        finding = Finding("mixed_units", name, f"{mixture.describe(name)}, converted to {unit}.")
        column = replace(reading.column, mixed_units=True)
        return Reading(column, mixture.values, [*reading.findings, finding])
    if mixture.count == 1:
        return reading
    message = f"{mixture.describe(name)} rather than {unit}, and perhaps more. Convert them."
    return replace(reading, findings=[*reading.findings, Finding("mixed_units", name, message)])


def _without_impossible(reading: Reading, test: Analyte) -> Reading:
    column, values = reading.column, reading.values
    impossible = ~np.isnan(values) & ~test.is_possible(values, column.unit)
    if not impossible.any():
        return reading
    examples = listed((column.quantity(value) for value in np.unique(values[impossible])), 3)
    message = (
        f"{column.name}: {counted(int(impossible.sum()), 'value')} impossible for {test.title} "
        f"({examples}), read as missing."
    )
    findings = [*reading.findings, Finding("impossible_value", column.name, message)]
    return Reading(column, np.where(impossible, np.nan, values), findings)


def _described(reading: Reading, ordered: Floats) -> Reading:
    """With its ranges, rounded outwards so that a model file spells out no patient's value."""
    if not len(ordered):
        return reading
    column, tenth, span = reading.column, len(ordered) // 10, ordered[-1] - ordered[0]
    low, lower = (_round(ordered[at], span, math.floor) for at in (0, tenth))
    high, upper = (_round(ordered[-1 - at], span, math.ceil) for at in (0, tenth))
    findings = reading.findings + suspected_codes(column.name, ordered)
    if not (column.analyte and column.unit):
        findings += suspected_mixture(column.name, ordered)
    column = replace(column, low=low, high=high, middle=(lower, upper))
    return Reading(column, reading.values, findings)


def _round(value: float, span: float, direction: Callable[[float], int]) -> float:
    """To two digits of the value, or of the column's span where that is smaller."""
    size = max(min(abs(value), span or math.inf), 1e-30)
    power = math.floor(math.log10(size)) - 1
    return float(f"{direction(round(value / 10.0**power, 6))}e{power}")
