"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase, digits
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from hepatica.core import DataError, Finding, listed

from ._cells import Cells
from ._layout import HEAD_ROWS, find_header, lay_out
from ._limits import MOST_UNPACKED_BYTES, MOST_WORKBOOK_CELLS, check_size
from ._table import Table
from ._words import fold, spell

# Real sheets unpack to some 5 to 30 times their size.
MOST_INFLATION = 200
HARMLESS_BYTES = 20_000_000
CHUNK_BYTES = 1 << 22
# A sheet with this many times the cells of any other is the table; the others are notes.
DOMINANCE = 5

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]*? )??r="([A-Z]{1,3}\d{1,9})"[^>]*(?<!/)>')
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)[ >]([^>]*)")
_ODS_REPEATS = re.compile(rb'-repeated="(\d+)"')


def read_workbook(path: Path, sheet: str | None, wanted: Sequence[str]) -> Table:
    """The named sheet, else the one that has the ``wanted`` columns, else the one large table."""
    try:
        if zipfile.is_zipfile(path):
            _check_unpacked_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = _sheet_names(path, book, sheet)
            tables = {name: _read_sheet(path, book, name, len(names) == 1) for name in names}
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise DataError(
            f"{path.name} cannot be opened as a workbook ({error}). If it is damaged or has a "
            "password, save it again as xlsx or CSV."
        ) from error
    found = {name: table for name, table in tables.items() if table is not None}
    if len(tables) == 1:
        return found[names[0]]
    name = _choose(path, {name: table for name, table in found.items() if len(table)}, wanted)
    finding = Finding("sheet", None, f"The sheet {name!r} is read; --sheet names another.")
    return replace(found[name], findings=[finding, *found[name].findings])


def _sheet_names(path: Path, book: CalamineWorkbook, sheet: str | None) -> list[str]:
    sheets = [one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
    names = [one.name for one in sheets]
    if sheet is None:
        return [one.name for one in sheets if one.visible == SheetVisibleEnum.Visible] or names
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    if found := ({**numbered, **{fold(name): name for name in names}}).get(fold(sheet)):
        return [found]
    raise DataError(f"{path.name} has no sheet {sheet!r}. Give --sheet one of {listed(names, 30)}.")


def _read_sheet(path: Path, book: CalamineWorkbook, name: str, is_only: bool) -> Table | None:
    sheet, merges = _open_sheet(book, name)
    check_size(path.name, sheet.total_height + 1, sheet.total_width + 1, MOST_WORKBOOK_CELLS)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merges:
        # A cell merged down its column, such as a patient's id, holds for each of its rows.
        if left == right and left < len(rows[0] if rows else ()):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    start = sheet.start[0] if sheet.start else 0
    head = [
        [spell(cell) if isinstance(cell, float) else str(cell) for cell in row]
        for row in rows[: start + HEAD_ROWS]
    ]
    try:
        header = find_header(path.name, head)
    except DataError:
        if is_only:
            raise
        return None
    columns = list(zip(*rows[header.rows :], strict=True)) or [()] * len(header.names)
    return lay_out(path.name, header, [Cells.of_objects("", column) for column in columns])


def _open_sheet(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Any]]:
    """A sheet and its merged ranges, which the library has for Excel's formats only."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _choose(path: Path, tables: dict[str, Table], wanted: Sequence[str]) -> str:
    if not tables:
        raise DataError(f"{path.name} is empty: no sheet has a header with rows under it.")
    matches = {name: sum(bool(table.find(one)) for one in wanted) for name, table in tables.items()}
    best = [name for name, count in matches.items() if count == max(matches.values())]
    sizes = {name: len(tables[name]) * len(tables[name].columns) for name in best}
    largest, *others = sorted(best, key=lambda name: -sizes[name])
    is_evident = not any(matches.values()) and all(
        sizes[largest] >= DOMINANCE * sizes[name] for name in others
    )
    if others and not is_evident:
        raise DataError(
            f"{path.name} has tables on the sheets {listed(map(repr, best), 30)}. "
            "Choose one with --sheet."
        )
    return largest


def _check_unpacked_size(path: Path) -> None:
    """The library lays out the whole rectangle that a sheet spans, so it is measured first."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        unpacked = sum(member.file_size for member in members)
        most = min(MOST_UNPACKED_BYTES, max(HARMLESS_BYTES, MOST_INFLATION * path.stat().st_size))
        if unpacked > most:
            raise DataError(
                f"{path.name} is too large: it unpacks to {unpacked / 1e6:,.0f} MB, and the limit "
                f"for a workbook of its size is {most / 1e6:,.0f} MB. Save the table as CSV."
            )
        for member in members:
            measure = _ods_spans if member.filename == "content.xml" else _xlsx_spans
            for rows, columns in measure(_whole_tags(archive, member)):
                check_size(path.name, rows, columns, MOST_WORKBOOK_CELLS)


def _whole_tags(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    rest = b""
    with archive.open(member) as file:
        while chunk := file.read(CHUNK_BYTES):
            text, end, rest = (rest[-CHUNK_BYTES:] + chunk).rpartition(b">")
            yield text + end


def _xlsx_spans(chunks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    rows = columns = 0
    for chunk in chunks:
        if places := b" ".join(_FILLED_CELL.findall(chunk)):
            letters = set(places.translate(None, digits.encode()).split())
            numbers = set(places.translate(None, ascii_uppercase.encode()).split())
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *map(_column_number, letters))
            yield rows, columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _ods_spans(chunks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    rows = columns = row = column = 0
    for chunk in chunks:
        for tag, attributes in _ODS_TAG.findall(chunk):
            repeats = int(found[1]) if (found := _ODS_REPEATS.search(attributes)) else 1
            if tag == b"table":
                row = 0
            elif tag == b"table-row":
                row, column = row + repeats, 0
            else:
                column += repeats
                if b"office:value-type" in attributes:
                    rows, columns = max(rows, row), max(columns, column)
        yield rows, columns
