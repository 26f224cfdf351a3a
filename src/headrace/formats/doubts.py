"""What a file leaves open, with the settings that would settle it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from headrace.errors import HeadraceError


class Choice(NamedTuple):
    label: str
    # A list, a mapping or a path is added to what the setting holds; another value replaces it.
    settings: dict[str, Any]


class Empty(HeadraceError):
    """A file or a sheet has no table, not even a header."""


class Unsettled(HeadraceError):
    """An error or a warning that any one of its choices answers."""

    def __init__(self, message: str, hint: str = "", *choices: Choice) -> None:
        super().__init__(message, hint)
        self.choices = choices


@dataclass(frozen=True)
class Note:
    """A warning about a file, in a form that can be remembered."""

    message: str
    hint: str = ""
    choices: Sequence[Choice] = ()
    column: str | None = None

    def of(self, place: str) -> Unsettled:
        return Unsettled(f"{place}: {self.message}", self.hint, *self.choices)
