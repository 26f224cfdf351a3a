"""Workbooks: xlsx, xls and ods."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from headrace.errors import closest, listed
from headrace.formats.cells.layout import Layout, lay_out
from headrace.formats.cells.source import opened
from headrace.formats.doubts import Choice, Note, Unsettled
from headrace.formats.excel.sheet import grid_of
from headrace.formats.excel.workbook import Workbook, workbook
from headrace.formats.memory import remembered
from headrace.formats.opened import Opened
from headrace.formats.options import Options
from headrace.formats.unpacking import unpacked
from headrace.formats.versions import FileVersion

_MOST_CHOICES = 5


@dataclass(frozen=True)
class _Sheets:
    names: list[str]
    # Those that are visible and hold something, with whether that is more than a cover or notes.
    filled: dict[str, bool]


def open_excel(
    file: FileVersion, wanted: Sequence[str], options: Options, cache: Path
) -> list[Opened]:
    """A table for each wanted sheet, or else for the first that holds one."""
    name = file.path.name
    load = partial(workbook, name, unpacked(file, cache))

    def list_sheets(_: Path) -> _Sheets:
        with load() as book:
            return _Sheets(book.names, book.filled())

    def read(sheet: str) -> Opened:
        def detect(folder: Path) -> Layout:
            with load() as book:
                return _detect(book, sheet, options, folder)

        layout, folder = remembered(file, (sheet, options), cache, Layout, detect)
        return replace(opened(file.path, layout, folder, options), sheet=sheet, sheets=sheets.names)

    sheets, _ = remembered(file, None, cache, _Sheets, list_sheets)
    if wanted:
        matches = (sheet for pattern in wanted for sheet in _matching(name, pattern, sheets))
        return list(map(read, dict.fromkeys(matches)))
    first, *others = sorted(sheets.filled, key=lambda s: not sheets.filled[s]) or sheets.names[:1]
    table, notes = read(first), []
    if others:
        message = f"it was read alone, but other sheets hold data too: {listed(others)}"
        hint = "Set sheet to the ones that you want, or to * to stack them all."
        choices = [*_choices([first, *others]), Choice("Stack all", {"sheet": "*"})]
        notes.append(Note(message, hint, choices))
    return [
        replace(table, detected={"sheet": first, **table.detected}, notes=[*notes, *table.notes])
    ]


def _choices(sheets: Sequence[str]) -> list[Choice]:
    return [Choice(f"Read {sheet}", {"sheet": sheet}) for sheet in sheets[:_MOST_CHOICES]]


def _matching(file: str, pattern: str, sheets: _Sheets) -> list[str]:
    """No sheet's name can hold * or ?, and no two differ only in case."""
    shape = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".")
    among = sheets.filled if {"*", "?"} & set(pattern) else sheets.names
    if found := [name for name in among if re.fullmatch(shape, name, re.IGNORECASE)]:
        return found
    near = closest(pattern, sheets.names)
    raise Unsettled(
        f'{file} has no sheet "{pattern}"',
        f'Did you mean "{near}"?' if near else f"It has: {listed(sheets.names)}.",
        *_choices([near] if near else list(sheets.filled)),
    )


def _detect(book: Workbook, sheet: str, options: Options, folder: Path) -> Layout:
    notes: list[Note] = []
    grid = grid_of(f'{book.name}, sheet "{sheet}"', book.sheet(sheet, notes), options, notes)
    layout = lay_out(grid, options, folder)
    detected = {**({} if options.range else grid.table.detected), **layout.detected}
    return replace(layout, detected=detected, notes=notes + layout.notes)
