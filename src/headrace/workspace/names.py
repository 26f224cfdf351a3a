"""The names of flows and folders."""

import unicodedata
from collections.abc import Iterable
from itertools import count

from headrace.errors import HeadraceError

MAX_NAME = 200


def checked(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME:
        raise HeadraceError(f"a name has from 1 to {MAX_NAME} characters, not {len(name):,}")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise HeadraceError("a name is one line of text, with no control characters")
    return name


def fitted(name: str) -> str:
    """A name that was not typed here, made into one that `checked` accepts."""
    printable = "".join(character if character.isprintable() else " " for character in name)
    return printable.strip()[:MAX_NAME].strip()


def unique(name: str, taken: Iterable[str]) -> str:
    """The name, or else "name (1)" and so on."""
    folded = {other.casefold() for other in taken}
    if name.casefold() not in folded:
        return name
    numbered = (f"{name[: MAX_NAME - 8]} ({number})" for number in count(1))
    return next(other for other in numbered if other.casefold() not in folded)
