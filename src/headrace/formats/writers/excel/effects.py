"""What replacing one tab does to the workbook around it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from xml.dom.minidom import Element, Text

from headrace.errors import HeadraceError, listed
from headrace.formats.writers.excel.contents import Contents, contents_of
from headrace.formats.writers.excel.package import Link, Package, children

# What a tab links to that can go with its cells, and the word for it if it would be missed.
_DROPPED = {
    "comments": "comments",
    "threadedComment": "comments",
    "image": "background",
    "customProperty": "custom properties",
    "hyperlink": "",
    "vmlDrawing": "",
    "printerSettings": "",
}
_OBSTACLES = {
    "pivotTable": "a pivot table",
    "queryTable": "the result of a query",
    "slicer": "a slicer",
    "ctrlProp": "a button or another control",
    "control": "a button or another control",
}


class Effects:
    """It refuses a change that would break what stays."""

    def __init__(
        self,
        package: Package,
        book: str,
        tabs: Mapping[str, Link],
        name: str,
        columns: Sequence[str],
    ) -> None:
        self._package, self._book, self._tabs = package, book, tabs
        self.name = next((tab for tab in tabs if tab.casefold() == name.casefold()), name)
        if self.name in tabs and tabs[self.name].kind != "worksheet":
            raise HeadraceError(f'the tab "{self.name}" is not a tab of cells', "Write to another.")
        parts = {tab: link.part for tab, link in tabs.items() if link.kind == "worksheet"}
        # How a formula names each tab, or a table on it.
        self._handles = {tab: self._handles_of(tab, parts.get(tab)) for tab in (*parts, self.name)}
        handles = frozenset().union(*self._handles.values())
        self._others = {tab: contents_of(package, part, handles) for tab, part in parts.items()}
        self._defined = self._defined_names(handles)

        # None for a new tab.
        self.part = parts.get(self.name)
        self.before = self._others.pop(self.name, Contents())
        links = package.links(self.part) if self.part else []
        # Charts and pictures stay. So does a table that has these columns.
        self.drawing = next((link for link in links if link.kind == "drawing"), None)
        self.table = next((link for link in links if self._is_table_of(link, columns)), None)
        self.dropped = [link for link in links if link not in (self.drawing, self.table)]
        for link in self.dropped:
            self._check_droppable(link)

        affected = self._affected()
        # The parts of the tabs whose formulas have results that may no longer be true.
        self.stale = {
            tab: parts[tab]
            for tab, found in self._others.items()
            if tab in affected and found.has_results
        }
        self.pivot_caches = [
            part
            for part, source in self._pivot_sources()
            if source.getAttribute("sheet") in affected or self._may_name(source, affected)
        ]

    def warnings(self) -> Iterator[str]:
        lost = ["formulas"] * self.before.has_formulas + self.before.features
        for link in self.dropped:
            lost.append(_DROPPED.get(link.kind, f"table {self._table_name(link)}"))
        if words := listed(filter(None, dict.fromkeys(lost))):
            yield f'replacing the tab "{self.name}" also removes its {words}'
        if tabs := listed(f'"{tab}"' for tab in self.stale):
            yield (
                f'formulas on {tabs} may read "{self.name}", so their '
                "stored results are cleared\n  Excel calculates them on opening. Until it saves "
                "the file, other programs see empty cells there."
            )
        if self.pivot_caches:
            yield (
                f'a pivot table may read "{self.name}", and has its old figures until Excel opens '
                "the file\n  If its source is a fixed range, see that it covers the new rows."
            )
        if any(link.kind == "origin" for link in self._package.links()):
            yield "the workbook's digital signature will no longer be valid"

    def outgrown(self, height: int) -> Iterator[str]:
        """Warns of ranges that stop short of that many rows, as a total or a chart then does."""
        handle = f"{self.name}!".casefold()
        readers = [(f'a formula on "{tab}"', found) for tab, found in self._others.items()]
        readers.append(("a defined name", self._defined))
        for tab, link in self._tabs.items():
            drawings = self._linked(link.part, "drawing")
            for chart in (chart for each in drawings for chart in self._linked(each, "chart")):
                found = contents_of(self._package, chart, frozenset([handle]))
                readers.append((f'a chart on "{tab}"', found))
        short = {
            reader: f"{reader} reads {area.upper().replace('$', '')}"
            for reader, found in readers
            for end, area in found.ranges.get(handle, {}).items()
            if end <= height
        }
        if short:
            yield (
                f'the tab "{self.name}" now ends at row {height + 1:,}, but '
                f"{listed(short.values())}\n"
                "  To take in every row, refer to whole columns or to a table."
            )

    def _linked(self, part: str, kind: str) -> list[str]:
        return [link.part for link in self._package.links(part) if link.kind == kind]

    def _handles_of(self, tab: str, part: str | None) -> set[str]:
        links = self._package.links(part) if part else []
        tables = (self._table_name(link) for link in links if link.kind == "table")
        return {name.casefold() for name in (f"{tab}!", *tables)}

    def _table_name(self, link: Link) -> str:
        is_table = link.kind == "table"
        return self._package.read(link.part).getAttribute("displayName") if is_table else ""

    def _defined_names(self, handles: frozenset[str]) -> Contents:
        found = Contents()
        for name in children(self._package.read(self._book), "definedNames", "definedName"):
            # Those of Excel's own mark such things as the area to print.
            if not name.getAttribute("name").startswith("_xlnm."):
                found.note("".join(n.data for n in name.childNodes if isinstance(n, Text)), handles)
        return found

    def _pivot_sources(self) -> Iterator[tuple[str, Element]]:
        for link in self._package.links(self._book):
            if link.kind == "pivotCacheDefinition":
                cache = self._package.read(link.part)
                for source in children(cache, "cacheSource", "worksheetSource"):
                    yield link.part, source

    def _may_name(self, source: Element, tabs: set[str]) -> bool:
        """Whether a pivot's source is a table on these tabs, or may be a named range there."""
        name = source.getAttribute("name").casefold()
        handles = {handle for tab in tabs for handle in self._handles[tab]}
        return name in handles or bool(name and self._defined.mentions & handles)

    def _is_table_of(self, link: Link, columns: Sequence[str]) -> bool:
        if link.kind != "table" or self._package.links(link.part):
            return False
        table = self._package.read(link.part)
        theirs = children(table, "tableColumns", "tableColumn")
        return (
            table.getAttribute("ref").startswith("A1:")
            and table.getAttribute("headerRowCount") != "0"
            and table.getAttribute("totalsRowCount") in ("", "0")
            and [column.getAttribute("name") for column in theirs] == list(columns)
            and not any(children(column, "calculatedColumnFormula") for column in theirs)
        )

    def _check_droppable(self, link: Link) -> None:
        for each in self._package.links(link.part) if link.kind == "table" else [link]:
            kind = "control" if self._has_controls(each) else each.kind
            if kind not in _DROPPED:
                what = _OBSTACLES.get(kind, f"an object ({kind})")
                raise HeadraceError(
                    f'the tab "{self.name}" holds {what}, which replacing it would destroy',
                    "Write to another tab, or move that to one.",
                )
        used = {source.getAttribute("name").casefold() for _, source in self._pivot_sources()}
        used.update(*(found.mentions for found in (*self._others.values(), self._defined)))
        if (table := self._table_name(link)) and table.casefold() in used:
            columns = children(self._package.read(link.part), "tableColumns", "tableColumn")
            raise HeadraceError(
                f'replacing the tab "{self.name}" would remove the table {table}, which the rest '
                "of the workbook reads",
                "A table stays if it starts at A1, has no totals or calculated columns, and the "
                f"rows have its columns: {listed(each.getAttribute('name') for each in columns)}.",
            )

    def _has_controls(self, link: Link) -> bool:
        """Older programs keep buttons only among the shapes of comments, which may not be XML."""
        blocks = self._package.blocks(link.part) if link.kind == "vmlDrawing" else ()
        return any(re.search(rb"ObjectType=.(?!Note)\w{4}", block) for block in blocks)

    def _affected(self) -> set[str]:
        """This tab and all whose formulas may read it, however indirectly."""
        tabs = {self.name}
        while True:
            handles = {handle for tab in tabs for handle in self._handles[tab]}
            by_name = self._defined.is_roundabout or self._defined.mentions & handles
            readers = {
                tab
                for tab, found in self._others.items()
                if found.has_formulas
                and (by_name or found.is_roundabout or found.mentions & handles)
            }
            if readers <= tabs:
                return tabs
            tabs |= readers
