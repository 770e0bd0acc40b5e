"""Deciding whether a column holds numbers or levels, and reading it so."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hepatica.core import DataError, Finding, listed

from ._analytes import measured
from ._cells import Cells, Entries, filled
from ._levels import read_levels, tally
from ._measures import Reading, read_measure
from ._numbers import Marks, Numbers, parse_number, read_numbers
from ._roles import MOST_LEVELS, WORDS_SAMPLED
from ._schema import Column, Kind
from ._statements import Statements, labels_of_missing
from ._table import Table
from ._words import MISSING, fold, grade_of, meaning_of, quoted, vocabulary, words_of

MOST_GRADES = 8
MOST_STRAYS_LISTED = 3
ROWS_SAMPLED = 200
_LEGEND = re.compile(r"(?<![\w.])(\d+) ?= ?([^\W\d][^,;/=)\]]*?)(?=[,;/)\]]|$| \d+ ?=)")
_GRADE_NAMES = vocabulary(
    """grade, stage, degree, class, ecog, ps, performance, ascites, encephalopathy, child, bclc,
    metavir, ishak, edmondson, asa"""
)
_NOMINAL_NAMES = vocabulary(
    "site, centre, center, hospital, etiology, aetiology, race, ethnicity, genotype, scanner"
)


@dataclass(frozen=True, eq=False)
class ColumnReader:
    """Reads the columns of one table. ``gaps`` counts each one's spellings of missing."""

    table: Table
    statements: Statements
    gaps: dict[str, Counter[str]] = field(default_factory=dict)

    def entries(self, name: str, rows: slice = slice(None)) -> tuple[Entries, dict[str, str]]:
        """A column with its codes replaced and its gaps empty, and those codes."""
        cells = self.table.columns[name][rows]
        entries = cells.entries()
        codes = _file_codes(cells, entries) | self.statements.codes_for(name)
        entries = entries.recoded(codes)
        gaps = entries.spellings_of_missing()
        # Python writes a gap as None, which among numbers is no level.
        if "None" in entries.word_counts and _has_numbers(entries, besides=[*gaps, "None"]):
            gaps.append("None")
        self.gaps[name] = Counter({word: entries.word_counts[word] for word in gaps})
        return entries.without(gaps), codes

    def numbers(self, name: str, entries: Entries) -> Numbers:
        """An error lists the cells that are no number, or one of two."""
        shown = self.table.columns[name].decimal
        marks = Marks(shown, self.statements.has_decimal, self.table.usual_decimal)
        numbers = read_numbers(entries, marks)
        problems = [
            f"{self._cell(name, entries, word)} is no number. Correct it, or give --missing "
            f'"{name}={word[:40]}", --code "{name}:{word[:40]}=NUMBER" or --drop.'
            for word in numbers.strays[:MOST_STRAYS_LISTED]
        ] + [
            f"{self._cell(name, entries, word)} could be {readings}. Correct it, or give "
            "--decimal point or --decimal comma."
            for word, readings in list(numbers.doubts.items())[:1]
        ]
        if problems:
            raise DataError("\n".join(problems))
        return numbers

    def _cell(self, name: str, entries: Entries, word: str) -> str:
        return f"{self.table.place(name, entries.rows_of([word])[0])}: {quoted(word)}"

    def predictor(
        self, name: str, entries: Entries, codes: dict[str, str], hint: str | None = None
    ) -> Reading:
        cells, analyte = self.table.columns[name], self.statements.analyte_of(name)
        if measured(analyte) and _are_small_codes(entries):
            analyte = None
        is_measured = measured(analyte) is not None
        is_flag = not is_measured and _is_binary(entries)
        if is_flag or _follows(entries, cells.order) or not holds_numbers(entries, is_measured):
            return self._levels(cells, entries, codes)
        claimed = Column(
            name, "number", unit=self.statements.unit_of(cells), analyte=analyte, codes=codes
        )
        is_firm = name in self.statements.units
        reading = read_measure(claimed, self.numbers(name, entries), is_firm=is_firm, hint=hint)
        kind = _kind_of_codes(reading)
        if kind == "number":
            return reading
        coded = Entries(reading.values, np.full(len(reading.values), -1))
        levels = self._levels(cells, coded, reading.column.codes)
        findings = [one for one in reading.findings if one.kind != "unit"]
        return Reading(replace(levels.column, kind=kind), levels.values, findings)

    def _levels(self, cells: Cells, entries: Entries, codes: dict[str, str]) -> Reading:
        name, analyte = cells.name, self.statements.analyte_of(cells.name)
        levels = read_levels(entries, cells.order)
        findings: list[Finding] = []
        meant = {code: word for code, word in codes.items() if word}
        for kind, pairs in {"spelling": levels.merged, "codes": meant}.items():
            findings += read_as(kind, name, pairs)
        column = Column(
            name,
            levels.kind,
            levels.labels,
            analyte=None if measured(analyte) else analyte,
            codes=codes,
        )
        return Reading(column, levels.positions, findings)

    def gap_findings(self) -> list[Finding]:
        if not (gaps := sum((self.gaps[name] for name in sorted(self.gaps)), Counter[str]())):
            return []
        spellings = listed(f"{quoted(word)} ({count:,})" for word, count in gaps.most_common())
        return [Finding("missing_spelling", None, f"Read as missing: {spellings}.")]


def read_as(kind: str, name: str, meanings: dict[str, str]) -> list[Finding]:
    """Lists how a column's spellings or codes were read, if any was replaced."""
    pairs = listed(
        f"{quoted(one)} as {quoted(word) if word else 'missing'}" for one, word in meanings.items()
    )
    return [Finding(kind, name, f"{name}: read {pairs}.")] if meanings else []


def _file_codes(cells: Cells, entries: Entries) -> dict[str, str]:
    """The file's labels or the header's legend, if they cover the column; else those for gaps."""
    labels = dict(cells.labels) or {
        code: word.strip() for code, word in _LEGEND.findall(cells.name)
    }
    if not labels:
        return {}
    labelled = {*map(fold, labels), *MISSING}
    covers = all(fold(spelling) in labelled for spelling in tally(entries))
    return (labels if covers else {}) | labels_of_missing(cells)


def _has_numbers(entries: Entries, besides: list[str]) -> bool:
    words = [word for word in entries.word_counts if word not in besides]
    return all(map(parse_number, words)) and bool(words or len(filled(entries.numbers)))


def _are_small_codes(entries: Entries) -> bool:
    """A column named after a test may hold its bands or points instead, such as 1, 2 and 3."""
    top = filled(entries.numbers[:ROWS_SAMPLED])
    return len(top) >= 20 and not entries.word_counts and set(top) <= set(range(6))


def _follows(entries: Entries, order: Sequence[str]) -> bool:
    return bool(order) and set(map(fold, tally(entries))) <= set(map(fold, order))


def _is_binary(entries: Entries) -> bool:
    numbers = entries.numbers
    if entries.words or numbers[0] not in (0, 1):
        return False
    return bool(((numbers == 0) | (numbers == 1) | np.isnan(numbers)).all())


def holds_numbers(entries: Entries, is_measured: bool = False) -> bool:
    """Whether a column is one of numbers, be there stray words among them."""
    if not entries.word_counts:
        return True
    if len(entries.word_counts) > MOST_LEVELS:
        sample = list(entries.word_counts)[:WORDS_SAMPLED]
        return 2 * sum(parse_number(word) is not None for word in sample) > len(sample)
    parsed = {word: parse_number(word) for word in entries.word_counts}
    others = [word for word, cell in parsed.items() if cell is None]
    bounds = [word for word, cell in parsed.items() if cell and cell.is_bound]
    plain = filled(entries.numbers)
    exact = len(np.unique(plain[:10_000])) + len(parsed) - len(others) - len(bounds)
    rows = len(plain) + sum(entries.word_counts.values())
    other_rows = sum(entries.word_counts[word] for word in others)
    if exact > MOST_GRADES:
        return other_rows < 0.9 * rows and len(others) < 3 * exact
    # Few numbers: with bounds or ranges they are bands, and with 3a or "yes" they are levels.
    if not others:
        return not bounds or (rows < 3 * (exact + len(bounds)) and (is_measured or exact > 0))
    is_flag = set(plain) <= {0, 1} and all(map(meaning_of, others))
    are_grades = all(grade_of(word) is not None or meaning_of(word) == "no" for word in others)
    if is_flag or (are_grades and not is_measured) or (not exact and not bounds):
        return False
    return other_rows <= (0.5 if is_measured or rows < 10 else 0.1) * rows


def _kind_of_codes(reading: Reading) -> Kind:
    """Whether whole numbers are the codes of a flag, a grade or a category."""
    column = reading.column
    if column.low is None or column.high is None or column.unit or column.high - column.low > 1000:
        return "number"
    sample = filled(reading.values[:ROWS_SAMPLED])
    if (sample % 1).any() or measured(column.analyte):
        return "number"
    words = {re.sub(r"\d+$", "", word) for word in words_of(column.name)}
    if column.high - column.low > 2 and not words & (_GRADE_NAMES | _NOMINAL_NAMES):
        return "number"
    distinct = np.unique(filled(reading.values))
    if any(set(distinct) <= pair for pair in ({0, 1}, {1, 2}, {-1, 1})):
        return "flag"
    if (distinct % 1).any():
        return "number"
    if words & _NOMINAL_NAMES and not words & {"number", "count", "days", "stay", "n"}:
        return "category" if len(distinct) <= len(reading.values) / 5 else "number"
    is_run = len(distinct) == distinct[-1] - distinct[0] + 1 <= MOST_GRADES
    return "ordered" if words & _GRADE_NAMES and is_run else "number"
