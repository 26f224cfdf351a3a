"""The zip archive of a workbook: its parts, the links between them, and changes to both."""

import posixpath
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote
from xml.dom.minidom import Element, parseString
from xml.parsers.expat import ExpatError
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, BadZipFile, ZipFile

from headrace.errors import HeadraceError

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
MAX_UNPACKED = 4 << 30
# For what is held in memory: a part that is parsed, or one row of a tab.
MAX_HELD = 32 << 20

_NO_LINKS = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
_TYPES = "[Content_Types].xml"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"


class Unreadable(Exception):
    """Why a workbook cannot be updated."""


@contextmanager
def understanding(path: Path) -> Iterator[None]:
    """Around whatever looks into a workbook that something else may have written."""
    hint = "Save it from Excel as .xlsx with no password, or set write_mode to overwrite."
    try:
        yield
    except Unreadable as error:
        raise HeadraceError(f"cannot update {path}: {error}", hint) from None
    except (BadZipFile, zlib.error, EOFError, ExpatError, LookupError, ValueError, RuntimeError):
        raise HeadraceError(f"cannot update {path}: it is not a whole workbook", hint) from None


class Link(NamedTuple):
    id: str
    # Such as worksheet, drawing or table.
    kind: str
    part: str
    element: Element


class Package:
    def __init__(self, archive: ZipFile) -> None:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
            raise Unreadable(f"it unpacks to more than {MAX_UNPACKED >> 30} GB")
        self.archive = archive
        # Letter case does not count in a link.
        self._names = {name.lower(): name for name in archive.namelist()}
        self._parsed: dict[str, Element] = {}
        self._edited: set[str] = set()
        self._replaced: dict[str, tuple[Iterable[bytes], int]] = {}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._names

    def read(self, part: str) -> Element:
        if part not in self._parsed:
            if self.archive.getinfo(part).file_size > MAX_HELD:
                raise Unreadable(f"its part {part} unpacks to more than {MAX_HELD >> 20} MB")
            self._parsed[part] = _root(self.archive.read(part))
        return self._parsed[part]

    def edit(self, part: str) -> Element:
        self._edited.add(part)
        return self.read(part)

    def replace(self, part: str, content: Iterable[bytes], most_bytes: int) -> None:
        """The content is drawn on while the package is saved."""
        self._replaced[part] = content, most_bytes

    def links(self, part: str = "") -> list[Link]:
        if _links_of(part) not in self:
            return []
        found = []
        for link in children(self.read(self._spelled(_links_of(part))), "Relationship"):
            target = posixpath.join("/", posixpath.dirname(part), link.getAttribute("Target"))
            kind = link.getAttribute("Type").rpartition("/")[2]
            name = self._spelled(posixpath.normpath(target).lstrip("/"))
            found.append(Link(link.getAttribute("Id"), kind, name, link))
        return found

    def add(self, owner: str, kind: str, pattern: str, xml: bytes = b"<empty/>") -> Link:
        """A new part, named by a pattern with a place for a number, that the owner links to."""
        folder = posixpath.dirname(owner)
        target = next(
            t for t in map(pattern.format, count(1)) if posixpath.join(folder, t) not in self
        )
        part, taken = posixpath.join(folder, target), {link.id for link in self.links(owner)}
        id = next(id for id in map("rId{}".format, count(1)) if id not in taken)
        self._create(part, xml)
        append(self.edit(_TYPES), "Override", PartName=f"/{part}", ContentType=_TYPE.format(kind))
        if _links_of(owner) not in self:
            self._create(_links_of(owner), _NO_LINKS.encode())
        links = self.edit(self._spelled(_links_of(owner)))
        element = append(links, "Relationship", Id=id, Type=f"{LINKS}/{kind}", Target=target)
        return Link(id, kind, part, element)

    def unlink(self, owner: str, link: Link, *, remove: bool) -> None:
        self.edit(self._spelled(_links_of(owner))).removeChild(link.element)
        if remove:
            for name in (link.part, _links_of(link.part)):
                self._names.pop(name.lower(), None)
            for entry in children(types := self.edit(_TYPES), "Override"):
                if entry.getAttribute("PartName").lower() == f"/{link.part.lower()}":
                    types.removeChild(entry)

    def save(self, file: BinaryIO) -> None:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as saved:
            for part in self._names.values():
                content, size = self._content(part)
                # Some programs cannot read the layout for large parts, so it is the last resort.
                with saved.open(part, "w", force_zip64=size * 1.05 > ZIP64_LIMIT) as entry:
                    entry.writelines(content)

    def blocks(self, part: str) -> Iterator[bytes]:
        with self.archive.open(part) as entry:
            while block := entry.read(1 << 20):
                yield block

    def _content(self, part: str) -> tuple[Iterable[bytes], int]:
        if part in self._replaced:
            return self._replaced[part]
        if part in self._edited:
            return [_serialized(self._parsed[part])], 0
        return self.blocks(part), self.archive.getinfo(part).file_size

    def _create(self, part: str, xml: bytes) -> None:
        self._names[part.lower()], self._parsed[part] = part, _root(xml)
        self._edited.add(part)

    def _spelled(self, part: str) -> str:
        return self._names.get(part.lower()) or self._names.get(unquote(part).lower(), part)


def _links_of(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _root(xml: bytes) -> Element:
    # Unlike ElementTree, minidom keeps namespace prefixes, which Excel refers to by name.
    root = parseString(xml).documentElement
    assert root
    return root


def _serialized(root: Element) -> bytes:
    # A bare line break or tab in an attribute would be read back as a space.
    text = re.sub(r'="[^"<]*"', lambda m: m[0].translate({9: "&#9;", 10: "&#10;"}), root.toxml())
    return b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n' + text.encode()


def children(parent: Element, *path: str) -> list[Element]:
    """The elements that these names lead to, one level each."""
    found = [parent]
    for name in path:
        nodes = (node for each in found for node in each.childNodes)
        found = [node for node in nodes if isinstance(node, Element) and node.localName == name]
    return found


def append(parent: Element, tag: str, before: Element | None = None, **values: object) -> Element:
    assert parent.ownerDocument
    name = f"{parent.prefix}:{tag}" if parent.prefix else tag
    element = parent.ownerDocument.createElementNS(parent.namespaceURI, name)
    for key, value in values.items():
        element.setAttribute(key, str(value))
    parent.insertBefore(element, before)
    return element


def first_child(parent: Element) -> Element | None:
    return next((node for node in parent.childNodes if isinstance(node, Element)), None)
