"""What the workbook reader leaves out: errors, formulas never computed, and padding zeros.

It gives an empty cell for `#DIV/0!`, and 501 for a postcode that is shown as 00501.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from headrace.formats.excel.references import column_number

# A row, a column, and what is shown there given the value that was read; None if nothing is yet.
Cell = tuple[int, int, Callable[[Any], Any] | None]

_PADDED = re.compile(r'00(?:0|\\?[- ]|"[- ]")*(?<=0)')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"


def cells(path: Path, sheet: str) -> Iterator[Cell]:
    with path.open("rb") as file:
        is_zipped = file.read(2) == b"PK"
    if not is_zipped:
        yield from _in_xls(path, sheet)
        return
    with zipfile.ZipFile(path) as archive:
        is_ods = "content.xml" in archive.namelist()
        yield from _in_ods(archive, sheet) if is_ods else _in_xlsx(archive, sheet)


def _always(text: str, _: Any) -> str:
    return text


def _padded(format: str, value: Any) -> Any:
    """As a format of zeros, such as 00000 or 000-0000, shows a whole number."""
    if type(value) not in (int, float) or value < 0 or value % 1:
        return value
    slots = re.sub(r'[\\"]', "", format)
    digits = list(f"{value:0{slots.count('0')}.0f}")
    tail = [digits.pop() if slot == "0" else slot for slot in reversed(slots)]
    return "".join(digits + tail[::-1])


def _in_xlsx(archive: zipfile.ZipFile, sheet: str) -> Iterator[Cell]:
    names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def elements(name: str, path: str) -> list[ElementTree.Element]:
        found = names.get(f"xl/{name}")
        return ElementTree.fromstring(archive.read(found)).findall(path) if found else []

    ids = [
        next(value for key, value in entry.items() if key.endswith("}id"))
        for entry in elements("workbook.xml", "{*}sheets/{*}sheet")
        if entry.get("name") == sheet
    ]
    links = {e.get("Id"): e.get("Target", "") for e in elements("_rels/workbook.xml.rels", "*")}
    part = ids and names.get("xl/" + re.sub("^/?xl/", "", links.get(ids[0], "").lower()))
    if not part:
        return
    # Some programs put this prefix on every tag.
    data = archive.read(part).replace(b"<x:", b"<").replace(b"</x:", b"</")
    codes = {
        e.get("numFmtId"): e.get("formatCode", "") for e in elements("styles.xml", "{*}numFmts/*")
    }
    styles = (codes.get(e.get("numFmtId"), "") for e in elements("styles.xml", "{*}cellXfs/*"))

    def marked(attribute: str, content: str = "") -> Iterator[tuple[int, int, str]]:
        start = f'<c (?={attribute})[^>]*?\\br="([A-Z]+)([0-9]+)"[^>]*(?<!/)>'
        for match in re.finditer((start + content).encode(), data):
            letters, row, *text = (group.decode() for group in match.groups())
            yield int(row) - 1, column_number(letters), "".join(text)

    formula = r"\s*<f\b[^>]*(?:/>|>[^<]*</f>)\s*"
    if b't="e"' in data:
        for row, column, text in marked(r'[^>]*\bt="e"', f"(?:{formula})?<v>([^<]*)"):
            yield row, column, partial(_always, text)
    if b"<f" in data:
        # The result of a formula may be empty text.
        for row, column, _ in marked('(?![^>]*t="str")', f"{formula}(?:</c>|<v ?/>|<v></v>)"):
            yield row, column, None
    for style, code in enumerate(styles):
        if _PADDED.fullmatch(code):
            for row, column, _ in marked(rf'[^>]*\bs="{style}"'):
                yield row, column, partial(_padded, code)


def _in_ods(archive: zipfile.ZipFile, sheet: str) -> Iterator[Cell]:
    data = archive.read("content.xml")
    if not re.search(rb'value-type="error"|p>0[0-9]', data):
        return
    row, is_inside = 0, False
    for event, element in ElementTree.iterparse(io.BytesIO(data), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            is_inside = element.get(f"{_TABLE}name") == sheet
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            height = int(element.get(f"{_TABLE}number-rows-repeated", 1)) * is_inside
            for column, text in _ods_row(element):
                yield from ((row + at, column, partial(_always, text)) for at in range(height))
            row += height
            element.clear()


def _ods_row(row: ElementTree.Element) -> Iterator[tuple[int, str]]:
    """This format keeps the text that each cell shows."""
    column = 0
    for cell in row:
        width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        text, kind = cell.findtext("{*}p") or "", cell.get(_ODS_TYPE)
        if kind == "error" or (kind == "float" and re.fullmatch("0[0-9][-0-9 ]*", text)):
            yield from ((column + at, text) for at in range(width))
        column += width


def _in_xls(path: Path, sheet: str) -> Iterator[Cell]:
    import xlrd  # noqa: PLC0415 - seldom needed

    with xlrd.open_workbook(
        str(path),
        io.StringIO(),
        formatting_info=True,
        on_demand=True,
        ignore_workbook_corruption=True,
    ) as book:
        codes = [
            getattr(book.format_map.get(xf.format_key), "format_str", "") for xf in book.xf_list
        ]
        padded = {style: code for style, code in enumerate(codes) if _PADDED.fullmatch(code or "")}
        for row, found in enumerate(book.sheet_by_name(sheet).get_rows()):
            for column, cell in enumerate(found):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    yield row, column, partial(_always, xlrd.error_text_from_code[int(cell.value)])
                elif cell.xf_index in padded:
                    yield row, column, partial(_padded, padded[cell.xf_index])
