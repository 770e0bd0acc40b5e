"""Which rows belong together: those of one patient, and copies."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from hepatica.core import Finding, Floats, Inputs, Integers, Texts, counted

from ._cells import Cells
from ._copies import copies, file_links, near_copies
from ._roles import id_rank, names_an_id
from ._table import Table
from ._words import MISSING

ROWS_PER_PATIENT = 20


def id_numbers(cells: Cells) -> Integers:
    """A number for each distinct id, in either letter case. A row without one is its own."""
    written = pc.utf8_lower(cells.written())
    if pc.ends_with(written, ".0").true_count:
        written = pc.replace_substring_regex(written, r"^(\d+)\.0$", r"\1")
    encoded = written.dictionary_encode()
    numbers = encoded.indices.to_numpy().astype(int)
    is_gap = pc.is_in(written, pc.cast(sorted(MISSING), written.type)).to_numpy(
        zero_copy_only=False
    )
    return np.where(is_gap, len(numbers) + np.arange(len(numbers)), numbers)


def patient_column(table: Table, ids: Sequence[str]) -> str | None:
    """Of the id columns, the one that names patients: by its name, else the one with repeats."""
    if len(ids) == 1 and id_rank(ids[0]) == 0:
        return ids[0]
    counts = {name: len(pd.unique(id_numbers(table.columns[name]))) for name in ids}
    ranks = {name: 2 if (rank := id_rank(name)) is None else rank for name in ids}
    fitting = [
        name
        for name in ids
        if ranks[name] == 0
        or counts[name] >= max(len(table) / ROWS_PER_PATIENT, min(len(table) / 3, 12))
    ]
    return min(
        fitting, key=lambda name: (ranks[name], counts[name], not names_an_id(name)), default=None
    )


def patient_names(table: Table, column: str | None, rows: Integers) -> Texts:
    """Each row's id as written, or else its number among the data rows, from 1."""
    numbers = pc.cast(rows + 1, "string")
    if column is not None:
        written = table.columns[column].written()
        numbers = pc.if_else(
            pc.equal(written, ""), pc.binary_join_element_wise("row ", numbers, ""), written
        )
    return numbers.to_numpy(zero_copy_only=False)


def _joined(links: Sequence[Integers], rows: int) -> Integers:
    """Groups, numbered from 0, such that rows which share a number in any link share one."""
    links = [pd.factorize(link)[0] for link in links]
    if len(links) == 1:
        return links[0]
    groups, before = np.arange(rows), None
    while before is None or (groups != before).any():
        before = groups
        for link in links:
            lowest = np.full(rows, rows)
            np.minimum.at(lowest, link, groups)
            groups = lowest[link]
        groups = groups[groups]
    return pd.factorize(groups)[0]


def rows_resemble(numbers: Floats, values: Floats, others: list[int]) -> bool:
    """Whether rows that share a number are far more alike in the other columns than any two."""
    order = np.argsort(numbers, kind="stable")[:2000]
    shares = np.diff(numbers[order]) == 0
    if min(shares.sum(), (~shares).sum()) < 10 or len(others) < 3:
        return False
    steps = np.abs(np.diff(values[order][:, others], axis=0))
    within, between = (
        np.nansum(steps[shares], 0) / shares.sum(),
        np.nansum(steps[~shares], 0) / (~shares).sum(),
    )
    return bool((within < 0.5 * between).mean() >= 0.5)


def group_rows(
    table: Table, patient: str | None, inputs: Inputs, folds: Integers | None = None
) -> tuple[Integers, list[Finding]]:
    """The rows that stay in one fold, and what was found of repeats.

    Copies may be chance, so the user's own ``folds`` may part them. They may not part a patient.
    """
    rows = len(table)
    by_id = _joined([id_numbers(table.columns[patient])] if patient else [], rows)
    exact = _joined([copies(inputs), *file_links(inputs)], rows)
    has_repeats = by_id.max() + 1 < rows
    alike = exact if has_repeats else _joined([exact, *near_copies(inputs.values)], rows)
    repeats = [
        (
            "repeat_patients",
            patient,
            rows - 1 - by_id.max(),
            f"of a patient seen before, by {patient}",
        ),
        ("copied_rows", None, rows - 1 - exact.max(), "with the same predictors as an earlier one"),
        (
            "repeat_patients",
            None,
            exact.max() - alike.max(),
            "that share many rare values with an earlier one",
        ),
    ]
    findings = [
        Finding(kind, column, f"{counted(count, 'row')} {what}. Such rows stay in one fold.")
        for kind, column, count, what in repeats
        if count
    ]
    if folds is not None:
        within_folds = _joined([alike * (folds.max() + 1) + folds], rows)
        if within_folds.max() > alike.max():
            message = "The given folds part some of those rows, which may flatter the results."
            findings.append(Finding("copied_rows", None, message))
        alike = within_folds
    return _joined([by_id, alike], rows), findings
