"""Cell references such as B3 and B3:F20. Rows and columns count from 0 here."""

import re
from functools import reduce
from typing import NamedTuple

from headrace.errors import HeadraceError

_FAR = 10**9
_CELL = r"\$?([A-Z]{0,3})\$?([1-9][0-9]{0,7})?"


class Area(NamedTuple):
    """Both corners are part of it."""

    top: int = 0
    left: int = 0
    bottom: int = _FAR
    right: int = _FAR


def column_number(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("@"), letters, 0) - 1


def column_letters(column: int) -> str:
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def reference(row: int, column: int) -> str:
    return f"{column_letters(column)}{row + 1}"


def parse_area(text: str) -> Area:
    """What a corner leaves out reaches to the edge of the sheet."""
    if match := re.fullmatch(f"{_CELL}(?::{_CELL})?", text.strip().upper()):
        left, top, right, bottom = match.groups()
        area = Area(
            int(top or 1) - 1,
            column_number(left or "A"),
            int(bottom) - 1 if bottom else _FAR,
            column_number(right) if right else _FAR,
        )
        if area.top <= area.bottom and area.left <= area.right:
            return area
    hint = "Write B3:F20, or B3:F for all rows from the third, or B3 for all from there."
    raise HeadraceError(f'"{text}" is not a range of cells', hint, about=text)
