"""A workbook's tabs, and putting one in."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast
from xml.dom.minidom import Element
from xml.sax.saxutils import quoteattr
from zipfile import ZipFile

from headrace.formats.excel.references import reference
from headrace.formats.writers.excel.cells import FROM_1900, FROM_1904
from headrace.formats.writers.excel.contents import without_results
from headrace.formats.writers.excel.effects import Effects
from headrace.formats.writers.excel.package import (
    LINKS,
    MAIN,
    Link,
    Package,
    Unreadable,
    append,
    children,
    understanding,
)
from headrace.formats.writers.excel.styles import Styles
from headrace.formats.writers.excel.tab import Tab

# What stands before calcPr in a workbook's part. Excel insists on the order.
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")
# A tab's settings that the workbook's part holds.
_OF_THE_OLD_CELLS = ("_xlnm._filterdatabase", "_xlnm.print_area", "_xlnm.print_titles")


class Workbook:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._part = {link.kind: link.part for link in package.links()}["officeDocument"]
        root = package.read(self._part)
        if root.namespaceURI != MAIN:
            raise Unreadable("it is not an ordinary Excel workbook")
        links = {link.id: link for link in package.links(self._part)}
        self.tabs = {
            tab.getAttribute("name"): links[tab.getAttributeNS(LINKS, "id")]
            for tab in children(root, "sheets", "sheet")
        }
        systems = {each.getAttribute("date1904") for each in children(root, "workbookPr")}
        self.calendar = FROM_1904 if systems & {"1", "true"} else FROM_1900

    def effects(self, name: str, columns: Sequence[str]) -> Effects:
        return Effects(self._package, self._part, self.tabs, name, columns)

    def save(self, tabs: Sequence[Tab], file: BinaryIO) -> None:
        """With these tabs in the place of those of their names, or else at the end."""
        package, styles = self._package, self._styles()
        all_effects = [self.effects(tab.name, tab.names) for tab in tabs]
        for effects in all_effects:
            for part in effects.stale.values():
                size = package.archive.getinfo(part).file_size
                package.replace(part, without_results(package, part), size)
            for cache in effects.pivot_caches:
                package.edit(cache).setAttribute("refreshOnLoad", "1")
        for tab, effects in zip(tabs, all_effects, strict=True):
            self._put(tab, effects, styles)
        self._have_recalculated()
        self._have_view()
        package.save(file)

    def _put(self, tab: Tab, effects: Effects, styles: Styles) -> None:
        part = effects.part or self._add(tab.name)
        if effects.part:
            self._forget_areas(effects.name)
        for link in effects.dropped:
            # A background picture may be another tab's too.
            self._package.unlink(part, link, remove=link.kind not in ("hyperlink", "image"))
        end = ""
        if effects.drawing:
            end += f"<drawing r:id={quoteattr(effects.drawing.id)}/>"
        if effects.table:
            _resize(self._package.edit(effects.table.part), tab)
            end += f"<tableParts><tablePart r:id={quoteattr(effects.table.id)}/></tableParts>"
        start = (
            '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
            f'<worksheet xmlns="{MAIN}" xmlns:r="{LINKS}">{effects.before.properties}'
            f'<dimension ref="A1:{tab.last_cell}"/><sheetViews>'
            f'<sheetView tabSelected="{effects.before.is_selected:d}" workbookViewId="0">'
            '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
            "</sheetView></sheetViews>"
        )
        content = chain([start.encode()], tab.xml(styles), [f"{end}</worksheet>".encode()])
        self._package.replace(part, content, tab.most_bytes)

    def _add(self, name: str) -> str:
        link = self._package.add(self._part, "worksheet", "worksheets/sheet{}.xml")
        tabs = children(self._package.edit(self._part), "sheets")[0]
        last = max((int(tab.getAttribute("sheetId")) for tab in children(tabs, "sheet")), default=0)
        tab = append(tabs, "sheet", name=name, sheetId=last + 1)
        tab.setAttribute("xmlns:r", LINKS)
        tab.setAttribute("r:id", link.id)
        return link.part

    def _forget_areas(self, tab: str) -> None:
        """An old print area would leave new rows off the page."""
        root, place = self._package.edit(self._part), str(list(self.tabs).index(tab))
        for names in children(root, "definedNames"):
            for name in children(names, "definedName"):
                is_own = name.getAttribute("localSheetId") == place
                if is_own and name.getAttribute("name").lower() in _OF_THE_OLD_CELLS:
                    names.removeChild(name)
            if not children(names, "definedName"):
                root.removeChild(names)

    def _have_view(self) -> None:
        """A tab's frozen header refers to the workbook's first view."""
        if not children(root := self._package.edit(self._part), "bookViews"):
            append(append(root, "bookViews", children(root, "sheets")[0]), "workbookView")

    def _linked(self, kind: str) -> list[Link]:
        return [link for link in self._package.links(self._part) if link.kind == kind]

    def _styles(self) -> Styles:
        if not self._linked("styles"):
            with ZipFile(_blank("Sheet1")) as blank:
                self._package.add(self._part, "styles", "styles{}.xml", blank.read("xl/styles.xml"))
        return Styles(self._package.edit(self._linked("styles")[0].part))

    def _have_recalculated(self) -> None:
        # The order of calculation may name cells that are gone. Excel works it out again.
        for link in self._linked("calcChain"):
            self._package.unlink(self._part, link, remove=True)
        root = self._package.edit(self._part)
        if not children(root, "calcPr"):
            last = [each for name in _BEFORE_CALCULATION for each in children(root, name)][-1]
            append(root, "calcPr", cast(Element | None, last.nextSibling))
        children(root, "calcPr")[0].setAttribute("fullCalcOnLoad", "1")


@contextmanager
def open_workbook(path: Path, *, blank_with: str | None = None) -> Iterator[Workbook]:
    """The file, or instead a new workbook with an empty tab of that name."""
    with understanding(path):
        archive = ZipFile(_blank(blank_with) if blank_with else path)
    with archive:
        with understanding(path):
            workbook = Workbook(Package(archive))
        yield workbook


def _blank(tab: str) -> io.BytesIO:
    # By name, as it is slow to import.
    with import_module("xlsxwriter").Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet(tab)
    return file


def _resize(table: Element, tab: Tab) -> None:
    """Every row is shown, so the table forgets how it was filtered and sorted."""
    for old in (*children(table, "sortState"), *children(table, "autoFilter", "filterColumn")):
        assert old.parentNode
        old.parentNode.removeChild(old)
    # The mark of an empty table, whose last row Excel takes for a blank one to type in.
    if tab.height and table.hasAttribute("insertRow"):
        table.removeAttribute("insertRow")
    for each in (table, *children(table, "autoFilter")):
        # A table has a row even when it is empty.
        each.setAttribute("ref", f"A1:{reference(max(tab.height, 1), len(tab.names) - 1)}")
