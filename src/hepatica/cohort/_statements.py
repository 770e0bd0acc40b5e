"""The reading options, applied to the columns of one table."""

from collections.abc import Sequence
from dataclasses import dataclass

from hepatica.core import DataError, listed

from ._analytes import ANALYTES, analyte_key, analyte_named
from ._cells import Cells
from ._options import ReadOptions
from ._table import Table
from ._units import heading_of, unit_named
from ._words import MISSING, fold


@dataclass(frozen=True)
class Statements:
    """What the user has stated, by the table's own column names."""

    has_decimal: bool
    missing: list[str]
    codes: dict[str, dict[str, str]]
    units: dict[str, str]
    columns: dict[str, str]

    @classmethod
    def of(cls, table: Table, options: ReadOptions, inputs: Sequence[str] = ()) -> "Statements":
        """``inputs`` are a model's columns, which ``options.columns`` may name besides tests."""
        columns = {
            _subject(subject, inputs): table.column(name, "--column")
            for subject, name in options.columns.items()
        }
        codes = {
            table.column(name, "--code"): {str(code): str(word) for code, word in meanings.items()}
            for name, meanings in options.codes.items()
        }
        missing = []
        for entry in map(
            str, [options.missing] if isinstance(options.missing, str) else options.missing
        ):
            name, _, code = entry.partition("=")
            if code and name.strip("<>"):
                codes.setdefault(table.column(name, "--missing"), {})[code] = ""
            else:
                missing.append(entry)
        units = {
            _column_or_test(table, name, columns): unit_named(unit) or unit.strip()
            for name, unit in options.units.items()
        }
        return cls(options.decimal is not None, missing, codes, units, columns)

    def codes_for(self, name: str) -> dict[str, str]:
        return dict.fromkeys(self.missing, "") | self.codes.get(name, {})

    def unit_of(self, cells: Cells) -> str | None:
        """From the option, else the row of units, else the header."""
        from_row = cells.unit and unit_named(cells.unit)
        return self.units.get(cells.name) or from_row or heading_of(cells.name).unit

    def analyte_of(self, name: str) -> str | None:
        for analyte, column in self.columns.items():
            if column == name and analyte in ANALYTES:
                return analyte
        named = analyte_named(name)
        return None if named in self.columns else named


def labels_of_missing(cells: Cells) -> dict[str, str]:
    """The codes that a statistics file labels as "unknown" or the like."""
    return {code: "" for code, label in cells.labels.items() if fold(label) in MISSING}


def _subject(spelling: str, inputs: Sequence[str]) -> str:
    if spelling in inputs:
        return spelling
    if (analyte := analyte_key(spelling)) is None:
        known = listed([*inputs, *ANALYTES], 100)
        raise DataError(f"--column names {spelling!r}, which is none of {known}.")
    return analyte


def _column_or_test(table: Table, name: str, columns: dict[str, str]) -> str:
    if table.find(name) is None and (analyte := analyte_key(name)):
        named = [one for one in table.columns if analyte_named(one) == analyte]
        name = columns.get(analyte) or (named[0] if len(named) == 1 else name)
    return table.column(name, "--unit")
