"""Opening a workbook, and getting a sheet's values as the person who saved it sees them."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import ParseError

from headrace.errors import HeadraceError
from headrace.formats.doubts import Choice, Note, Unsettled
from headrace.formats.excel import unseen
from headrace.formats.excel.references import Area, reference
from headrace.formats.unpacking import check_expansion

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

# A sheet is held in memory while it is first read.
MAX_BYTES = 2 * 10**9
_COVER = re.compile(
    r"(?i)(cover|title)([ _]?(sheet|page))?|(table[ _]of[ _])?contents|read[ _]?me|about|notes"
    r"|metadata|instructions"
)


@dataclass(frozen=True)
class Sheet:
    # From the first row, but from the first column that is used. An empty cell is "".
    rows: list[list[Any]]
    first_column: int
    merged: list[Area]


@dataclass(frozen=True)
class Workbook:
    name: str
    path: Path
    book: "CalamineWorkbook"

    @property
    def names(self) -> list[str]:
        return self.book.sheet_names

    @property
    def visible(self) -> list[str]:
        from python_calamine import SheetTypeEnum, SheetVisibleEnum  # noqa: PLC0415

        wanted = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        return [s.name for s in self.book.sheets_metadata if (s.typ, s.visible) == wanted]

    def filled(self) -> dict[str, bool]:
        """The visible sheets that hold something, each with whether it may be a table."""
        if len(self.visible) == 1:
            return dict.fromkeys(self.visible, True)
        loaded = map(self.book.get_sheet_by_name, self.visible)
        return {
            sheet.name: min(sheet.height, sheet.width) > 1 and not _COVER.fullmatch(sheet.name)
            for sheet in loaded
            if sheet.height
        }

    def sheet(self, name: str, notes: list[Note]) -> Sheet:
        loaded = self.book.get_sheet_by_name(name)
        rows = list(loaded.iter_rows())
        first_column = loaded.start[1] if loaded.start else 0
        uncomputed = []
        for row, column, shown in unseen.cells(self.path, name):
            if shown is None:
                uncomputed.append(reference(row, column))
            elif row < len(rows) and 0 <= (at := column - first_column) < len(rows[row]):
                rows[row][at] = shown(rows[row][at])
        if uncomputed:
            more = f" and {len(uncomputed) - 1:,} more have" if uncomputed[1:] else " has"
            message = f"cell {uncomputed[0]}{more} a formula with no saved result, read as empty"
            notes.append(Note(message, "Open the workbook in a spreadsheet, and save it again."))
        merged = [Area(*start, *end) for start, end in loaded.merged_cell_ranges or ()]
        return Sheet(rows, first_column, merged)


@contextmanager
def workbook(name: str, path: Path) -> Iterator[Workbook]:
    import python_calamine as calamine  # noqa: PLC0415 - not needed for a remembered file

    try:
        if zipfile.is_zipfile(path):
            _check_archive(name, path)
        # From a stream, its content decides the kind of workbook, and not its name.
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            yield Workbook(name, path, book)
    except calamine.PasswordError:
        raise HeadraceError(f"{name} has a password", "Save a copy without one.") from None
    except (calamine.CalamineError, zipfile.BadZipFile, ParseError) as error:
        if "limit" in str(error):
            hint = "A stray value far from the table can cause this."
            raise HeadraceError(f"{name} has a sheet that is too large: {error}", hint) from None
        raise Unsettled(
            f"{name} is not a whole workbook: {error}",
            "It may have a password, or a sheet of more than 100 million cells. If it is text "
            "with a workbook's name, set format to csv.",
            Choice("Read as CSV", {"format": "csv"}),
        ) from None


def _check_archive(name: str, path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.bin" in archive.namelist():
            raise HeadraceError(f"{name} is a binary workbook", "Save it as xlsx.")
        size = sum(member.file_size for member in archive.infolist())
    hint = "Save the sheet as CSV."
    check_expansion(Path(name), path.stat().st_size, size, hint)
    if size > MAX_BYTES:
        raise HeadraceError(f"{name} expands past the limit of {MAX_BYTES // 10**9} GB", hint)
