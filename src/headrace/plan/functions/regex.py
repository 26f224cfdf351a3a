"""Regular expressions"""

import re

from headrace.errors import HeadraceError
from headrace.plan.expressions import Expr, call, when
from headrace.plan.functions.table import Text, function
from headrace.plan.patterns import portable
from headrace.plan.types import BOOL, INT, STRING
from headrace.plan.values import literal


@function(r"regex_match('INV-204', '^INV-\d+$')", True)
def regex_match(text: Text, pattern: str) -> Expr:
    """Whether the pattern matches anywhere in a text."""
    return call("regex_match", BOOL, text, options=(portable(pattern)[0],))


@function(r"regex_extract('INV-204', '-(\d+)')", "204")
def regex_extract(text: Text, pattern: str, group: int = -1) -> Expr:
    """A group of the first match (by default the first group, else all of it); null if no match."""
    shared, groups = portable(pattern)
    number = min(groups, 1) if group == -1 else _group(group, groups)
    found = call("regex_extract", STRING, text, options=(shared, number))
    return when(regex_match(text, pattern), call("coalesce", STRING, found, literal("")))


@function(r"regex_replace('Lee, Ann', '(\w+), (\w+)', '\2 \1')", "Ann Lee")
def regex_replace(text: Text, pattern: str, replacement: str) -> Expr:
    r"""The text with every match replaced; `\1` to `\9` stand for its groups."""
    shared, groups = portable(pattern)
    pieces = re.findall(r"\\([0-9])|\\(\\)|(.)", replacement, re.DOTALL)
    parts = tuple(_group(int(n), groups) if n else slash + plain for n, slash, plain in pieces)
    return call("regex_replace", STRING, text, options=(shared, parts))


@function(r"regex_count('3 by 12', '\d+')", 2)
def regex_count(text: Text, pattern: str) -> Expr:
    """How many matches of at least one character a text has."""
    return call("regex_count", INT, text, options=(portable(pattern)[0],))


def _group(number: int, groups: int) -> int:
    if not 0 <= number <= min(groups, 9):
        raise HeadraceError(f"the pattern has no group {number}", "Groups 1 to 9 can be used.")
    return number
