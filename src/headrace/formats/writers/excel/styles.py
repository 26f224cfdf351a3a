"""A workbook's cell styles. Cells refer to them by position, so they are only ever added to."""

from xml.dom.minidom import Element

from headrace.formats.writers.excel.package import append, children, first_child

_BUILT_IN = {"General": 0, "0": 1, "0.00": 2, "@": 49}
_FIRST_CUSTOM = 164


class Styles:
    """One that is there already is used again, so that daily updates do not pile them up."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._known: dict[tuple[str, bool], int] = {}

    def of(self, format: str, bold: bool = False) -> int:
        if (format, bold) not in self._known:
            styles = children(self._root, "cellXfs")[0]
            style = append(
                styles,
                "xf",
                numFmtId=self._format(format),
                fontId=self._bold() if bold else 0,
                fillId=0,
                borderId=0,
                xfId=0,
                applyNumberFormat=1,
                applyFont=1,
            )
            self._known[format, bold] = _position(styles, style)
        return self._known[format, bold]

    def _format(self, code: str) -> int:
        if code in _BUILT_IN:
            return _BUILT_IN[code]
        if not children(self._root, "numFmts"):
            append(self._root, "numFmts", first_child(self._root))
        formats = children(self._root, "numFmts")[0]
        for known in children(formats, "numFmt"):
            if known.getAttribute("formatCode") == code:
                return int(known.getAttribute("numFmtId"))
        # Conditional formats have numbers of their own, elsewhere in the part.
        taken = self._root.getElementsByTagNameNS("*", "numFmt")
        id = max([_FIRST_CUSTOM, *(int(each.getAttribute("numFmtId")) + 1 for each in taken)])
        append(formats, "numFmt", numFmtId=id, formatCode=code)
        formats.setAttribute("count", str(len(children(formats, "numFmt"))))
        return id

    def _bold(self) -> int:
        fonts = children(self._root, "fonts")[0]
        font = children(fonts, "font")[0].cloneNode(True)
        assert font
        for weight in children(font, "b"):
            font.removeChild(weight)
        append(font, "b", first_child(font))
        fonts.appendChild(font)
        return _position(fonts, font)


def _position(parent: Element, added: Element) -> int:
    """That of the element just added, which is taken out again if it has a twin."""
    written = [each.toxml() for each in children(parent, str(added.localName))]
    position = written.index(written[-1])
    if position < len(written) - 1:
        parent.removeChild(added)
    else:
        parent.setAttribute("count", str(len(written)))
    return position
