"""One column of new cases, read as it was in training."""

import numpy as np

from hepatica.core import DataError, Floats, listed

from ._cells import Cells, Entries
from ._levels import match_levels, position_of, rows_by_word
from ._new_numbers import read_new_numbers
from ._numbers import Marks, Numbers, read_numbers
from ._remarks import Remarks
from ._schema import Column
from ._statements import Statements, labels_of_missing
from ._words import quoted


def read_new_values(
    column: Column, cells: Cells, entries: Entries, statements: Statements, remarks: Remarks
) -> Floats:
    if column.levels:
        return _levels(column, entries, remarks)
    marks = Marks(cells.decimal, statements.has_decimal, column.decimal, column.thousands)
    numbers = read_numbers(entries, marks)
    _refuse_unread(column, entries, numbers, remarks)
    # What the training header claimed has been weighed already.
    is_own_header = cells.name == column.name and not cells.unit
    claimed = statements.units.get(cells.name) if is_own_header else statements.unit_of(cells)
    is_firm = cells.name in statements.units
    return read_new_numbers(column, numbers, remarks, claimed=claimed, is_firm=is_firm)


def new_entries(column: Column, cells: Cells, statements: Statements) -> Entries:
    """With the codes of training and of this table replaced, and the gaps empty."""
    labels = {code: label for code, label in cells.labels.items() if _is_level(label, column)}
    codes = column.codes | labels | labels_of_missing(cells) | statements.codes_for(cells.name)
    entries = cells.entries().recoded(codes)
    if not entries.words:
        return entries
    gaps = [*entries.spellings_of_missing(), *{"None"}.intersection(entries.words)]
    return entries.without([word for word in gaps if not _is_level(word, column)])


def _is_level(word: str, column: Column) -> bool:
    """A dash or None is "no" only if training had it so; otherwise it is a gap."""
    if word in ("-", "None"):
        return word.casefold() in map(str.casefold, column.levels)
    return bool(word and column.levels) and position_of(word, column.levels) is not None


def _levels(column: Column, entries: Entries, remarks: Remarks) -> Floats:
    positions, unknown = match_levels(entries, column.levels)
    if not unknown:
        return positions
    known = listed(map(quoted, column.levels), 8)
    # With 1 and 2 in place of 0 and 1, the rows that hold a 1 are wrong too.
    strangers = sum(len(rows) for spelling, rows in unknown.items() if spelling.isdecimal())
    has_one_level = (positions == 0).any() != (positions == 1).any()
    if column.kind == "flag" and has_one_level and strangers >= max(3, 0.1 * len(positions)):
        raise DataError(
            f"Column {column.name!r} holds {listed(unknown)}, so it is coded otherwise than in "
            f'training ({known}). Say how, with --code "{column.name}:CODE=LEVEL,CODE=LEVEL".'
        )
    for spelling, rows in unknown.items():
        remarks.refusals.add(rows, f"{column.name} is {quoted(spelling)}; the model knows {known}.")
    return positions


def _refuse_unread(column: Column, entries: Entries, numbers: Numbers, remarks: Remarks) -> None:
    reasons = dict.fromkeys(numbers.strays, "is no number") | {
        word: f"could be {readings} (--decimal settles it)"
        for word, readings in numbers.doubts.items()
    }
    rows = entries.rows_of(reasons) if reasons else np.empty(0, dtype=int)
    for word, some in rows_by_word(rows, entries.word_of_row[rows], entries.words).items():
        remarks.refusals.add(some, f"{column.name} is {quoted(word)}, which {reasons[word]}.")
