"""What a test's values say about their unit."""

from dataclasses import dataclass

import numpy as np

from hepatica.core import DataError, Finding, Floats, counted, listed

from ._analytes import Analyte

# A unit is plausible if it puts this share of the values in the usual range, and is ruled out
# if it leaves less than the second share possible.
PLAUSIBLE_SHARE = 0.85
POSSIBLE_SHARE = 0.7
FEW_VALUES = 5
MOST_VALUES_WEIGHED = 5000
# Two clusters this many times apart are rarely one quantity in one unit.
UNIT_GAP = 20


@dataclass(frozen=True)
class Verdict:
    """A column's unit, if it is known. Values that fit no unit are not the ``test`` after all."""

    test: Analyte | None
    unit: str | None
    remark: str | None = None
    kind: str = "unit"


@dataclass(frozen=True, eq=False)
class Unmixed:
    """``count`` of the ``values`` were converted from other ``units``."""

    values: Floats
    count: int
    units: list[str]

    def describe(self, name: str) -> str:
        return f"{name} mixes units: {counted(self.count, 'value')} in {listed(self.units)}"


def thinned(values: Floats) -> Floats:
    return values[:: max(len(values) // MOST_VALUES_WEIGHED, 1)]


def plausible_units(test: Analyte, values: Floats) -> list[str]:
    """The units in common use that these values could be in."""
    possible = values[test.is_possible(values, None)]
    if not len(possible) or len(possible) < min(POSSIBLE_SHARE * len(values), len(values) - 2):
        return []
    units = list(test.units)
    found = [unit for unit in units if test.is_usual(possible, unit).mean() >= PLAUSIBLE_SHARE]
    if test.customary and units[0] in found:
        return units[:1]
    if len(possible) < FEW_VALUES:
        allowed = [unit for unit in units if test.is_possible(possible, unit).all()]
        return allowed if not found or (test.customary and units[0] in allowed) else found
    # One impossible value may be a slip, and rules no unit out.
    misfits = {unit: int((~test.is_possible(possible, unit)).sum()) for unit in found}
    return [unit for unit in found if misfits[unit] <= min(misfits.values()) + 1]


def evident_unit(test: Analyte, values: Floats, claimed: str) -> str:
    """The claimed unit, unless the values are certainly in another."""
    unusual = ~test.is_usual(values, claimed)
    if not unusual.any() or len(plausible := plausible_units(test, values)) != 1:
        return claimed
    impossible = ~test.is_possible(values, claimed)
    if len(values) < FEW_VALUES:
        is_certain = (
            test.separable and impossible.all() and test.is_usual(values, plausible[0]).all()
        )
    else:
        is_certain = unusual.mean() > (1 - PLAUSIBLE_SHARE if impossible.sum() > 1 else 0.5)
    return plausible[0] if is_certain else claimed


def unmixed(test: Analyte, values: Floats, unit: str) -> Unmixed:
    """The values that are impossible in a unit but usual in another, converted from that."""
    rest = ~np.isnan(values) & ~test.is_possible(values, unit)
    count, units = 0, list[str]()
    for other, size in test.units.items():
        if rest.any() and (rows := rest & test.is_usual(values, other)).any():
            values = np.where(rows, values * (size / (test.size_of(unit) or 1)), values)
            count, units, rest = count + int(rows.sum()), [*units, other], rest & ~rows
    return Unmixed(values, count, units)


def weigh_claim(
    name: str, test: Analyte, values: Floats, claimed: str, *, is_firm: bool
) -> Verdict:
    """For a unit from the header, or a firm one from the user."""
    claimed = test.usual_spelling(claimed)
    if not test.units or not len(values):
        return Verdict(test, claimed)
    if test.size_of(claimed):
        unit = claimed if is_firm else evident_unit(test, values, claimed)
        converted = unmixed(test, values, unit).values if test.separable else values
        if len(values) < FEW_VALUES or test.is_possible(converted, unit).mean() >= POSSIBLE_SHARE:
            remark = f"{name} is labelled {claimed}, but its values are in {unit}, and read so."
            return Verdict(test, unit, remark if unit != claimed else None)
    if is_firm:
        raise DataError(
            f"Column {name!r} cannot be {test.title} in {claimed}. Give --unit one of "
            f"{listed(test.units)}, or rename the column."
        )
    return _misnamed(name, test, claimed)


def infer_unit(name: str, test: Analyte, values: Floats, hint: str | None) -> Verdict:
    """For a column that states no unit. ``hint`` breaks a tie."""
    if not test.units or not len(values):
        return Verdict(test, None)
    plausible = plausible_units(test, values) or list(test.units) * (len(values) < FEW_VALUES)
    if len(plausible) == 1 or hint in plausible:
        unit = plausible[0] if len(plausible) == 1 else hint
        goes_unsaid = len(test.units) == 1 or (test.customary and unit == next(iter(test.units)))
        return Verdict(test, unit, None if goes_unsaid else f"{name} is read as being in {unit}.")
    if plausible:
        remark = (
            f"{name} could be in {' or '.join(plausible)}. State which with --unit, "
            "so that it can be converted."
        )
        return Verdict(test, None, remark)
    usual_in = {unit: test.is_usual(values, unit) for unit in test.units}
    if np.logical_or.reduce(list(usual_in.values())).mean() >= PLAUSIBLE_SHARE:
        if test.separable:
            return Verdict(test, next(unit for unit in test.units if usual_in[unit].any()))
        if not test.customary:
            remark = f"{name} seems to mix {listed(test.units)}. Convert it to one unit."
            return Verdict(test, None, remark, "mixed_units")
    return _misnamed(name, test, None)


def _misnamed(name: str, test: Analyte, unit: str | None) -> Verdict:
    remark = f"{name} is named like {test.title}, but its values do not fit; it is a plain number."
    return Verdict(None, unit, remark)


def suspected_mixture(name: str, ordered: Floats) -> list[Finding]:
    """For a column of an unknown quantity: whether its sorted values form two distant clusters."""
    positive = ordered[ordered.searchsorted(0, "right") :]
    edge = max(len(positive) // 10, FEW_VALUES)
    inner = positive[edge - 1 : len(positive) - edge + 1]
    if len(inner) < 2 or inner[-1] < UNIT_GAP * inner[0]:
        return []
    gap = int((inner[1:] / inner[:-1]).argmax())
    below, above = inner[gap : gap + 2]
    if above < UNIT_GAP * below or above == positive[-1]:
        return []
    message = (
        f"{name} may mix two units: its values lie up to {below:.2g} or from {above:.2g}, with "
        "none between. If so, convert it to one."
    )
    return [Finding("mixed_units", name, message)]
