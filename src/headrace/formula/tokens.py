"""Cutting a formula into tokens."""

import re
from collections.abc import Callable
from typing import NamedTuple

from headrace.errors import HeadraceError
from headrace.formula.parameters import NAME, REFERENCE

MAX_LENGTH = 100_000

KEYWORDS = frozenset(
    {"and", "or", "not", "in", "is", "between", "like", "ilike", "null", "true", "false"}
    | {"case", "when", "then", "else", "end"}
)

_TOKEN = re.compile(
    r"(?P<space>\s+|--(?=\s|$)[^\n]*|/\*.*?\*/)"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?(?![\w.]))"
    rf"|(?P<word>{NAME})"
    r"|(?P<column>\[(?:[^\]]|\]\])*+\])"
    r"""|(?P<text>'(?:[^']|'')*+'|"(?:[^"]|"")*+")"""
    rf"|(?P<parameter>{REFERENCE})"
    r"|(?P<symbol><=|>=|<>|!=|==|\|\||::|/(?!\*)|[-+*%^=<>(),])",
    re.DOTALL,
)
_UNREADABLE = {
    "'\"": "this text has no closing quote",
    "[": "this column name has no closing ]",
    "/": "this comment has no closing */",
    "‘’“”": "curly quotes do not mark text; use ' or \"",  # noqa: RUF001
    "&": "write `and` between conditions, and || between texts",
    "|": "write `or` between conditions, and || between texts",
    "!": "write `not` before a condition",
    ";": "arguments are separated by commas",
    "`": "a column name with spaces needs [brackets]",
    "0123456789": "this is not a number; a column with such a name needs [brackets]",
}
# What spreadsheets, word processors and other languages teach, and how it is written here.
_HABITS: dict[str, Callable[[re.Match[str]], str]] = {
    "&&": lambda _: "and",
    "&": lambda _: "||",
    ";(?!\\s*$)": lambda _: ",",
    "`([^`]+)`": lambda match: quote_column(match[1]),
    "[‘’].*?[‘’]|[“”].*?[“”]": lambda match: "'" + match[0][1:-1].replace("'", "''") + "'",  # noqa: RUF001
}


class FormulaError(HeadraceError):
    """A mistake from `position` up to `end`, counted from 0, in a formula.

    `reason` is the message without the position. `instead` is what should evidently stand there.
    """

    def __init__(
        self, formula: str, position: int, end: int, message: str, instead: str | None = None
    ) -> None:
        self.formula, self.position, self.end = formula, position, end
        self.reason, self.instead = message, instead
        start = max(formula.rfind("\n", 0, position) + 1, position - 50)
        excerpt = formula[start : position + 30].partition("\n")[0].expandtabs(1)
        first, *rest = message.splitlines()
        lines = [excerpt, " " * (position - start) + "^", *(line.strip() for line in rest)]
        super().__init__(f"{first} (position {position + 1})", "\n".join(lines), about=formula)


class FormulaSyntaxError(FormulaError):
    """A mistake whatever the columns are."""


class Token(NamedTuple):
    kind: str
    text: str
    position: int

    @property
    def end(self) -> int:
        return self.position + len(self.text)

    @property
    def content(self) -> str:
        """A name or a text without its quotes or brackets."""
        if self.kind not in ("column", "text"):
            return self.text
        return self.text[1:-1].replace(self.text[-1] * 2, self.text[-1])

    @property
    def key(self) -> str:
        """What the grammar matches it by."""
        return self.text.lower() if self.kind in ("word", "symbol") else ""


def tokenize(formula: str) -> list[Token]:
    if len(formula) > MAX_LENGTH:
        raise HeadraceError(f"the formula has more than {MAX_LENGTH:,} characters")
    tokens, position = [], 0
    while position < len(formula):
        match = _TOKEN.match(formula, position)
        if not match:
            raise _unreadable(formula, position)
        if match.lastgroup != "space":
            tokens.append(Token(str(match.lastgroup), match[0], position))
        position = match.end()
    return [*tokens, Token("end", "", len(formula))]


def _unreadable(formula: str, position: int) -> FormulaSyntaxError:
    character = formula[position]
    reasons = (why for characters, why in _UNREADABLE.items() if character in characters)
    reason = next(reasons, f'unexpected "{character}"')
    for pattern, instead in _HABITS.items():
        if match := re.compile(pattern).match(formula, position):
            return FormulaSyntaxError(formula, position, match.end(), reason, instead(match))
    return FormulaSyntaxError(formula, position, position + 1, reason)


def quote_column(name: str) -> str:
    """A column as a formula refers to it."""
    if re.fullmatch(NAME, name) and name.lower() not in KEYWORDS:
        return name
    return "[" + name.replace("]", "]]") + "]"
