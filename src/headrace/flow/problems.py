"""What is wrong with a flow, and where."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from headrace.errors import HeadraceError

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Problem:
    """An error would fail a run; a warning would not. `node` is None for the flow as a whole."""

    node: str | None
    message: str
    severity: Severity = "error"
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = (self.file, self.line and f"line {self.line}", self.node and f'node "{self.node}"')
        where = ", ".join(part for part in place if part)
        return f"{where}: {self.message}" if where else self.message


class RunError(HeadraceError):
    """A failure while rows were computed, whose message already says where."""


def raise_errors(problems: Iterable[Problem]) -> None:
    if errors := [str(problem) for problem in problems if problem.severity == "error"]:
        raise HeadraceError("\n".join(errors))
