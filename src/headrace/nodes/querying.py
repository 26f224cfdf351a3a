"""What the nodes that hold a query share."""

import re
from typing import Any

from headrace.formula.parameters import REFERENCE, Parameters
from headrace.plan.types import FLOAT

COMMENT = r"--[^\n]*|/\*.*?\*/"
QUOTED_NAME = r'"(?:[^"]|"")*+"'
TEXT = r"'(?:[^']|'')*+'"

_PIECE = re.compile(
    rf"{COMMENT}|{QUOTED_NAME}|\$\$\{{|(?P<reference>{REFERENCE})"
    rf"|(?:\b(?P<type>(?i:date|time|timestamptz|timestamp|datetime|interval))\s*)?(?P<text>{TEXT})",
    re.DOTALL,
)


def without_comments(query: str) -> str:
    return _PIECE.sub(lambda piece: " " if piece[0][:2] in ("--", "/*") else piece[0], query)


def bound(query: str, parameters: Parameters) -> tuple[str, dict[str, Any]]:
    """The query with a placeholder for each parameter, so that no value is ever SQL."""
    values: dict[str, Any] = {}

    def placeholder(piece: re.Match[str]) -> str:
        name = f"p{len(values)}"
        if piece["reference"]:
            given = parameters.value(piece["reference"])
            values[name] = float(given.value) if given.type == FLOAT else given.value
        elif "${" in (piece["text"] or "").replace("$${", ""):
            values[name] = parameters.fill(piece["text"][1:-1].replace("''", "'"))
        else:
            return piece[0].replace("$${", "${")
        return f"CAST(${name} AS {piece['type']})" if piece["type"] else f"(${name})"

    return _PIECE.sub(placeholder, query), values
