"""The outcome: its classes, which of them is positive, and follow-up times."""

import re
from dataclasses import dataclass, replace

import numpy as np

from hepatica.core import UNLABELLED, DataError, Finding, Floats, Integers, Outcome, counted, listed

from ._cells import filled
from ._column_reader import ColumnReader, read_as
from ._levels import match_levels, position_of, read_levels
from ._missing_codes import missing_codes
from ._roles import MOST_LEVELS, is_date
from ._schema import Schema
from ._table import Table
from ._words import fold, meaning_of, quoted, spell, vocabulary

MOST_CLASSES = 20
_TIME_UNIT = re.compile(r"(?<![a-z])(day|week|month|year)s?(?![a-z])", re.IGNORECASE)
_POSITIVE = vocabulary(
    """dead, died, dies, die, death, deceased, expired, fatal, malignant, malign, cancer, carcinoma,
    hcc, tumor, tumour, case, patient, disease, diseased, sick, event, recurrence, recurred,
    relapse, relapsed, progression, progressed, abnormal, tot, verstorben, maligne, maligno"""
)
_NEGATIVE = vocabulary(
    """alive, lives, live, living, lived, survived, survives, survivor, benign, control, healthy,
    normal, censored, lebt, lebend, benigne, benigno"""
)


@dataclass(frozen=True, eq=False)
class Target:
    """``labels`` index ``classes``, and ``codes`` say how other spellings were read."""

    labels: Integers
    classes: tuple[str, ...]
    codes: dict[str, str]
    findings: list[Finding]


def read_target(reader: ColumnReader, name: str, positive: str | None, *, is_event: bool) -> Target:
    entries, codes = reader.entries(name)
    gaps = {spell(code): "" for code in missing_codes(filled(np.sort(entries.numbers)))}
    entries = entries.recoded(gaps)
    distinct = len(entries.distinct[0]) + len(entries.word_counts)
    levels = (
        read_levels(entries, reader.table.columns[name].order) if distinct < MOST_LEVELS else None
    )
    if levels is None or (len(levels.labels) > MOST_CLASSES and positive is None):
        raise DataError(
            f"The target {name!r} has {distinct:,} different values, and a model predicts one of "
            f"at most {MOST_CLASSES} classes. Group them; for a follow-up time, give the event "
            "as --target and this column as --time."
        )
    classes = levels.labels
    _check_classes(name, classes, is_event)
    labels = np.nan_to_num(levels.positions, nan=UNLABELLED).astype(int)
    target = Target(
        labels, classes, codes | gaps, read_as("spelling", name, codes | gaps | levels.merged)
    )
    if positive is not None:
        return _against_the_rest(name, target, _named(name, classes, codes, positive))
    if len(classes) == 2:
        return _against_the_rest(name, target, [_evident_positive(name, classes)])
    return target


def _against_the_rest(name: str, target: Target, chosen: list[int]) -> Target:
    """Two classes, of which the second is made of the chosen ones."""
    positives = [one for at, one in enumerate(target.classes) if at in chosen]
    negatives = [one for one in target.classes if one not in positives]
    positive = " or ".join(positives)
    negative = negatives[0] if len(negatives) == 1 else f"not {positive}"
    labels = np.where(target.labels == UNLABELLED, UNLABELLED, np.isin(target.labels, chosen))
    if len(target.classes) == 2:
        return replace(target, labels=labels, classes=(negative, positive))
    merged = dict.fromkeys(positives, positive) | dict.fromkeys(negatives, negative)
    codes = merged | {code: merged.get(word, word) for code, word in target.codes.items()}
    message = f"{name}: {positive} is compared with all {counted(len(negatives), 'other value')}."
    findings = [*target.findings, Finding("codes", name, message)]
    return Target(labels, (negative, positive), codes, findings)


def _check_classes(name: str, classes: tuple[str, ...], is_event: bool) -> None:
    if len(classes) < 2:
        found = f"one class only ({classes[0]!r})" if classes else "no values"
        advice = f' If an empty cell means no, give --code "{name}:=no".' * len(classes)
        raise DataError(
            f"The target {name!r} has {found}. A model needs cases of two classes or more.{advice}"
        )
    if is_event and len(classes) > 2:
        censored, *others, event = sorted(classes, key=lambda one: _leaning(fold(one), ""))

        def option(meaning: str) -> str:
            pairs = [f"{censored}=no", *(f"{one}={meaning}" for one in others), f"{event}=yes"]
            return f'--code "{name}:{",".join(pairs)}"'

        raise DataError(
            f"The event column {name!r} has {len(classes)} values ({listed(classes)}), so one is a "
            "competing event, and those are not modelled. Say for each whether it is the event:\n"
            f"- to count the competing event as censoring, such as {option('no')}. The risk is "
            "then that in a world without it, higher than the share who will have the event;\n"
            f"- to predict whichever comes first, such as {option('yes')}."
        )


def _leaning(key: str, other: str) -> int:
    """1 if a class reads like the positive one beside the other, and -1 if like the negative."""
    denies = re.fullmatch(rf"(no|non|not|without)[ _-]?{re.escape(other)}", key) is not None
    is_no = denies or key in _NEGATIVE or meaning_of(key) == "no"
    # 1 is the positive class beside 0 or -1, but not beside 2.
    is_yes = other == "-1" if key == "1" else key in _POSITIVE or meaning_of(key) == "yes"
    return (is_yes or (key, other) == ("m", "b")) - is_no


def _evident_positive(name: str, classes: tuple[str, ...]) -> int:
    keys = [fold(label) for label in classes]
    leanings = [_leaning(keys[0], keys[1]), _leaning(keys[1], keys[0])]
    if leanings[0] != leanings[1]:
        return int(leanings[1] > leanings[0])
    raise DataError(
        f"The target {name!r} has the classes {classes[0]!r} and {classes[1]!r}. Say whose risk "
        f'to predict: --positive "{classes[0]}" or --positive "{classes[1]}".'
    )


def _named(name: str, classes: tuple[str, ...], codes: dict[str, str], positive: str) -> list[int]:
    def find(spelling: str) -> int | None:
        found = position_of(spelling, classes) if spelling else None
        return (
            position_of(codes[spelling], classes)
            if found is None and codes.get(spelling)
            else found
        )

    spellings = (
        [positive] if find(positive) is not None else [one.strip() for one in positive.split(",")]
    )
    chosen = {find(spelling) for spelling in spellings}
    if None in chosen or len(chosen) == len(classes):
        raise DataError(
            f"--positive is {positive!r}, but the target {name!r} has the classes "
            f"{listed(map(repr, classes), MOST_CLASSES)}. Name one of them."
        )
    return sorted(at for at in chosen if at is not None)


def read_known_target(reader: ColumnReader, name: str, schema: Schema) -> Integers:
    """The labels of a model's own classes."""
    entries = reader.entries(name)[0].recoded(schema.target_codes)
    positions, unknown = match_levels(entries, schema.classes)
    if unknown and (labels := reader.table.columns[name].labels):
        entries = entries.recoded({label: code for code, label in labels.items()})
        positions, unknown = match_levels(entries, schema.classes)
    if unknown:
        raise DataError.listing(
            f"The model's classes are {listed(map(repr, schema.classes), MOST_CLASSES)}. Say what "
            f'the other values mean, with --code "{name}:VALUE=CLASS" or --missing.',
            [
                f"{reader.table.place(name, rows[0])}: {quoted(one)}"
                for one, rows in unknown.items()
            ],
        )
    return np.nan_to_num(positions, nan=UNLABELLED).astype(int)


def read_times(reader: ColumnReader, name: str) -> tuple[Floats, str | None]:
    """The follow-up times, and their unit if the table or the user states one."""
    entries = reader.entries(name)[0]
    if is_date(name, entries):
        raise DataError(f"--time {name!r} holds dates. Give the time from the start of follow-up.")
    numbers = reader.numbers(name, entries)
    stated = reader.statements.unit_of(reader.table.columns[name])
    units = sorted({*numbers.rows_by_unit, *([stated] if stated and len(numbers.bare()) else [])})
    if len(units) > 1:
        raise DataError(f"--time {name!r} mixes {listed(units)}. Use one unit.")
    if len(negative := np.flatnonzero(numbers.values < 0)):
        value = spell(numbers.values[negative[0]])
        raise DataError(
            f"{reader.table.place(name, negative[0])}: the follow-up time is {value}. Correct it, "
            f'or give --missing "{name}={value}".'
        )
    in_name = _TIME_UNIT.search(name)
    return numbers.values, units[0] if units else in_name and f"{in_name[1].lower()}s"


def _check_horizon(outcome: Outcome, time: str | None) -> None:
    if outcome.times is None or outcome.horizon is None:
        return
    if not 0 < outcome.horizon <= outcome.times.max():
        raise DataError(
            f"The horizon is {outcome.horizon:g}, but {time!r} runs up to {outcome.times.max():g}. "
            "Give a --horizon within the follow-up, in the same unit."
        )
    if not (outcome.strata == 1).any():
        raise DataError(
            f"No event has happened by {time!r} {outcome.horizon:g}. Give a later --horizon, in "
            "that column's unit."
        )


def cases_with_outcome(
    table: Table, outcome: Outcome | None, name: str | None, time: str | None
) -> tuple[Outcome | None, Integers, list[Finding]]:
    """The known outcomes and their rows. A case with a mask needs no label."""
    if outcome is None:
        return None, np.arange(len(table)), []
    known = outcome.labels != UNLABELLED
    if outcome.times is not None:
        known &= ~np.isnan(outcome.times)
    elif outcome.masks is not None:
        known |= outcome.masks.astype(bool)
    if not known.any():
        raise DataError(f"No row has an outcome in {name!r}. Fill it in, or name another column.")
    rows = np.flatnonzero(known)
    _check_horizon(outcome[rows], time)
    message = f"{counted(len(table) - len(rows), 'row')} without an outcome left out."
    return outcome[rows], rows, [] if known.all() else [Finding("no_outcome", name, message)]
