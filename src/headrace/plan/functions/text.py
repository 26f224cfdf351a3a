"""Text"""

from functools import partial

from headrace.errors import HeadraceError
from headrace.plan import operators as op
from headrace.plan.casts import as_text
from headrace.plan.expressions import Expr, Literal, call, is_null, or_fail, when
from headrace.plan.functions.table import Int, Text, function, primitive
from headrace.plan.types import BOOL, INT, STRING
from headrace.plan.values import SPACES, literal

MAX_REPEATS = 10_000
# Past any text's end, and small enough for every engine to add two of them.
_ALL = literal(10**9)

_same = partial(primitive, "text")
_same(INT, "How many characters a text has.", "length('café')", 4, text=Text)
_same(STRING, "The text in capitals.", "upper('café')", "CAFÉ", text=Text)
_same(STRING, "The text in small letters.", "lower('CAFÉ')", "café", text=Text)
_same(STRING, "Each word with a capital.", "proper('anne-MARIE')", "Anne-Marie", text=Text)
_same(STRING, "The text backwards.", "reverse('flow')", "wolf", text=Text)
_same(BOOL, "Whether a text has the part.", "contains('a.b', '.')", True, text=Text, part=Text)
_same(BOOL, "Whether a text begins so.", "starts_with('INV-7', 'INV')", True, text=Text, part=Text)
_same(BOOL, "Whether a text ends so.", "ends_with('a.csv', '.csv')", True, text=Text, part=Text)
_same(
    INT,
    "Where a part first stands, counted from 1; 0 if nowhere.",
    "find('a@b', '@')",
    2,
    text=Text,
    part=Text,
)


@function("trim('  tea ')", "tea")
def trim(text: Text, characters: str = SPACES) -> Expr:
    """The text without spaces, or the given characters, at either end."""
    return call("trim", STRING, text, options=(characters,))


@function("ltrim('007', '0')", "7")
def ltrim(text: Text, characters: str = SPACES) -> Expr:
    """The text without spaces, or the given characters, at its start."""
    return call("ltrim", STRING, text, options=(characters,))


@function("rtrim('end...', '.')", "end")
def rtrim(text: Text, characters: str = SPACES) -> Expr:
    """The text without spaces, or the given characters, at its end."""
    return call("rtrim", STRING, text, options=(characters,))


@function("left('headrace', 4)", "head")
def left(text: Text, count: Int) -> Expr:
    """The first characters of a text."""
    return call("slice", STRING, text, literal(0), _count(count))


@function("right('headrace', 4)", "race")
def right(text: Text, count: Int) -> Expr:
    """The last characters of a text."""
    return call("slice", STRING, text, _count(op.subtract(_length(text), _count(count))), _ALL)


@function("substring('headrace', 2, 3)", "ead")
def substring(text: Text, start: Int, count: Int = _ALL) -> Expr:
    """The characters from a position on: 1 is the first, -1 the last."""
    if isinstance(start, Literal) and (start.value or 0) > 0:
        offset: Expr = literal(start.value - 1)
    else:
        offset = when(op.lt(start, 0), op.add(_length(text), start), op.subtract(start, 1))
    return call("slice", STRING, text, _count(offset), _count(count))


@function("concat('No. ', 7, null)", "No. 7")
def concat(*values: Expr) -> Expr:
    """Values as one text; nulls are skipped."""
    return concat_ws("", *values)


@function("concat_ws(', ', 'Turku', null, 'FI')", "Turku, FI")
def concat_ws(separator: str, *values: Expr) -> Expr:
    """Values as one text with a separator between them; nulls are skipped."""
    return call("concat_present", STRING, *map(as_text, values), options=(separator,))


@function("replace('1.250.000', '.', '')", "1250000")
def replace(text: Text, old: Text, new: Text) -> Expr:
    """The text with every `old` changed to `new`."""
    if all(isinstance(part, Literal) and part.value is not None for part in (old, new)):
        return when(op.eq(old, ""), text, call("replace", STRING, text, old, new))
    unchanged = when(op.eq(old, ""), text, call("replace_each", STRING, text, old, new))
    return when(op.not_(op.or_(is_null(old), is_null(new))), unchanged)


@function("split_part('a-b-c', '-', 2)", "b")
def split_part(text: Text, separator: str, number: Int) -> Expr:
    """One of the parts between separators: 1 is the first, -1 the last; null if there is none."""
    if not separator:
        raise HeadraceError("split_part() needs a separator")
    fit = op.and_(op.ne(number, 0), op.between(number, op.negate(_ALL), _ALL))
    return call("split_part", STRING, text, when(fit, number), options=(separator,))


@function("pad_left('7', 3, '0')", "007")
def pad_left(text: Text, width: Int, fill: str = " ") -> Expr:
    """The text, filled at its start up to a width. Longer text stays whole."""
    return op.join_text(_padding(text, width, fill), text)


@function("pad_right('ab', 4, '.')", "ab..")
def pad_right(text: Text, width: Int, fill: str = " ") -> Expr:
    """The text, filled at its end up to a width. Longer text stays whole."""
    return op.join_text(text, _padding(text, width, fill))


@function("repeat('ab', 3)", "ababab")
def repeat(text: Text, times: Int) -> Expr:
    """The text several times over."""
    return call("repeat", STRING, text, _count(_limited(times)))


def _length(text: Expr) -> Expr:
    return call("length", INT, text)


def _count(number: Expr) -> Expr:
    """A number of characters; engines differ on negative and huge ones."""
    if isinstance(number, Literal) and number.value is not None:
        return literal(min(max(number.value, 0), _ALL.value))
    return call("case", INT, op.lt(number, 0), literal(0), op.gt(number, _ALL), _ALL, number)


def _limited(times: Expr) -> Expr:
    after = f" characters or times; the limit is {MAX_REPEATS:,}"
    if not isinstance(times, Literal):
        fit = when(op.le(times, MAX_REPEATS), times)
        return or_fail(fit, times, "cannot pad or repeat to ", after)
    if (times.value or 0) > MAX_REPEATS:
        raise HeadraceError(f"cannot pad or repeat to {times.value}{after}")
    return times


def _padding(text: Expr, width: Expr, fill: str) -> Expr:
    if len(fill) != 1:
        raise HeadraceError(f'the fill must be one character, not "{fill}"')
    missing = op.subtract(_count(_limited(width)), _length(text))
    return call("repeat", STRING, literal(fill), _count(missing))
