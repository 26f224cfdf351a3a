"""One way in which the text of a column can spell values of a type."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import polars as pl

from headrace.engines.polars.expressions import compile_expression
from headrace.plan.casts import cast
from headrace.plan.expressions import Column
from headrace.plan.types import STRING, Type
from headrace.plan.values import SPACES

_compiled = cache(re.compile)


@dataclass(frozen=True)
class Reading:
    type: Type
    # What every value must look like, once the spaces around it are gone unless it is native.
    shape: str
    # From the column's name to its values, null where one does not fit after all.
    parse: Callable[[str], pl.Expr]
    # Whether Polars' CSV reader parses it directly, which is faster.
    native: bool = False
    # The setting and the value that this reading stands for, if the opposite value has one too.
    choice: tuple[str, str] | None = None
    # As 25/04/03 may, and 04/25/03 may not.
    may_start_with_year: bool = False
    # A narrower shape, of which every value is sure to parse.
    proof: str | None = None
    # What the shape starts with. Many readings share one, and so need not be compiled.
    start: str = ""

    def admits(self, text: str) -> bool:
        text = text if self.native else text.strip(SPACES)
        fits = _compiled(self.start).match(text) and _compiled(self.shape).fullmatch(text)
        return bool(fits) or not text

    def misfits(self, name: str) -> pl.Expr:
        """Whether each value is one that does not fit."""
        text = pl.col(name) if self.native else trimmed(name)
        fits = text.str.contains(f"^(?:{self.shape})$") & self.parse(name).is_not_null()
        return (text != "") & ~fits


def trimmed(name: str) -> pl.Expr:
    return pl.col(name).str.strip_chars(SPACES)


def as_cast(type: Type, format: str | None, name: str) -> pl.Expr:
    return compile_expression(cast(Column(STRING, name), type, strict=False, format=format))
