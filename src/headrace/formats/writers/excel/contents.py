"""What a tab that exists holds. Its XML can be very large, so it is searched, not parsed."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from headrace.formats.excel.references import column_letters, column_number
from headrace.formats.writers.excel.package import MAX_HELD, Package, Unreadable

_PREFIX = rb"(?:\w+:)?"
_FORMULA = re.compile(rb"<%bf(?:\s[^<>]*)?>([^<]+)</" % _PREFIX)
_START = rb"(<%bc(?:\s[^<>]*)?>)" % _PREFIX
_ITS_FORMULA = rb"(\s*<%bf(?:\s[^<>]*)?(?:/>|>[^<]*</%bf>))" % (_PREFIX, _PREFIX)
_VALUE = rb"\s*<%bv(?:\s[^<>]*)?>[^<]+</%bv>" % (_PREFIX, _PREFIX)
_WITH_RESULT = re.compile(_START + _ITS_FORMULA + _VALUE)
_WITH_VALUE = re.compile(_START + _ITS_FORMULA + b"?" + _VALUE)
_ADDRESS = re.compile(rb'\sr="([A-Z]{1,3})(\d{1,7})"')
_AREA = re.compile(rb'\sref="([A-Z]{1,3})\d+:([A-Z]{1,3})(\d{1,7})"')
# A formula that can reach a tab without naming it: by INDIRECT, or as in Jan:Dec!A1.
_ROUNDABOUT = re.compile(r"indirect\(|:[^!:(),\n]{1,64}!")
# From the header or the first row, down to a row of its own.
_FROM_THE_TOP = r"(\$?[a-z]{1,3}\$?[12]:\$?[a-z]{1,3}\$?([2-9]|\d{2,7}))(?!\d)"
_FEATURES = {
    "conditionalFormatting": "conditional formats",
    "dataValidation": "validation rules",
    "hyperlink": "links",
    "mergeCell": "merged cells",
    "sheetProtection": "protection",
    "sparkline": "sparklines",
}
_REMEMBERED = 1000


@dataclass
class Contents:
    # In words, those that go with its cells.
    features: list[str] = field(default_factory=list)
    has_formulas: bool = False
    has_results: bool = False
    # Which of the names that were looked for its formulas use.
    mentions: set[str] = field(default_factory=set)
    # For each such name, the ranges on it that start at the top, by the row at which they end.
    ranges: dict[str, dict[int, str]] = field(default_factory=dict)
    is_roundabout: bool = False
    is_selected: bool = False
    # Its colour, and the name that macros know it by.
    properties: str = ""

    def note(self, formulas: str, names: Iterable[str]) -> None:
        text = formulas.casefold().replace("''", "'").replace("'!", "!")
        self.has_formulas |= bool(text)
        self.is_roundabout |= bool(_ROUNDABOUT.search(text))
        for name in (name for name in names if name in text):
            self.mentions.add(name)
            found = re.findall(rf"(?<!\w){re.escape(name)}{_FROM_THE_TOP}", text)
            self.ranges.setdefault(name, {}).update((int(end), area) for area, end in found)


# The editor checks a flow at every change.
_known: dict[object, Contents] = {}


def contents_of(package: Package, part: str, names: frozenset[str]) -> Contents:
    entry = package.archive.getinfo(part)
    key = (package.archive.filename, part, entry.CRC, entry.file_size, names)
    if (found := _known.get(key)) is None:
        if len(_known) > _REMEMBERED:
            _known.clear()
        found = _known[key] = _searched(package, part, names)
    return found


def _searched(package: Package, part: str, names: frozenset[str]) -> Contents:
    found, rows = Contents(), b""
    for at, rows in enumerate(_whole_rows(package, part)):
        if at == 0:
            found.is_selected = bool(re.search(rb'\stabSelected="(1|true)"', rows))
            found.properties = _properties(rows)
        if b"</f>" in rows or b":f>" in rows:
            formulas = b"\n".join(_FORMULA.findall(rows))
            found.note(html.unescape(formulas.decode(errors="replace")), names)
            found.has_results = found.has_results or bool(_WITH_RESULT.search(rows))
    tags = {tag.decode() for tag in re.findall(rb"<%b(\w+)" % _PREFIX, rows)}
    found.features = [words for tag, words in _FEATURES.items() if tag in tags]
    return found


def _properties(start: bytes) -> str:
    name = re.search(rb'sheetPr\b[^<>]*?( codeName="[^"<]*")', start)
    colour = re.search(rb'<%btabColor((?: \w+="[^"<]*")+)' % _PREFIX, start)
    inside = b"<tabColor%b/>" % colour[1] if colour else b""
    return (b"<sheetPr%b>%b</sheetPr>" % (name[1] if name else b"", inside)).decode()


def without_results(package: Package, part: str) -> Iterator[bytes]:
    """The tab, with its formulas left to be calculated."""
    # An array formula stands in the first of its cells. This is the last row it fills, by column.
    filled: dict[str, int] = {}

    def cleared(cell: re.Match[bytes]) -> bytes:
        if formula := cell[2] or b"":
            if b't="array"' in formula and (area := _AREA.search(formula)):
                columns = range(
                    column_number(area[1].decode()), column_number(area[2].decode()) + 1
                )
                filled.update(dict.fromkeys(map(column_letters, columns), int(area[3])))
        elif not (at := _ADDRESS.search(cell[1])) or int(at[2]) > filled.get(at[1].decode(), 0):
            return cell[0]
        return re.sub(rb'\s(t|vm)="\w*"', b"", cell[1]) + formula

    for rows in _whole_rows(package, part):
        yield (_WITH_VALUE if filled or b't="array"' in rows else _WITH_RESULT).sub(cleared, rows)


def _whole_rows(package: Package, part: str) -> Iterator[bytes]:
    """The XML in pieces that split no cell. The last has all that follows the rows."""
    rest = b""
    for block in package.blocks(part):
        rest += block
        if (end := max(rest.rfind(b"</row>"), rest.rfind(b":row>"), rest.rfind(b"<row "))) > 0:
            yield rest[:end]
            rest = rest[end:]
        if len(rest) > MAX_HELD:
            raise Unreadable(f"a row in {part} unpacks to more than {MAX_HELD >> 20} MB")
    yield rest
