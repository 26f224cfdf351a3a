"""The formula grammar. Each part is typed as it is read, so every error has a position."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal

from headrace.errors import HeadraceError, UnknownName, unknown
from headrace.formula.parameters import Parameters
from headrace.formula.tokens import (
    KEYWORDS,
    FormulaError,
    FormulaSyntaxError,
    Token,
    quote_column,
    tokenize,
)
from headrace.plan import operators as op
from headrace.plan.casts import as_text, cast
from headrace.plan.expressions import Expr, Literal, call, is_null, null
from headrace.plan.functions import FUNCTIONS
from headrace.plan.functions.dates import UNITS
from headrace.plan.patterns import like
from headrace.plan.schema import Schema
from headrace.plan.types import MAX_DIGITS, NULL, STRING, Type, parse_type
from headrace.plan.values import literal
from headrace.plan.widening import widen

MAX_NESTING = 64

_OR, _AND, _NOT, _COMPARE, _JOIN, _ADD, _MULTIPLY, _SIGN, _POWER, _CAST = range(1, 11)
_BINARY: dict[str, tuple[int, Callable[[Expr, Expr], Expr]]] = {
    "or": (_OR, op.or_),
    "and": (_AND, op.and_),
    "=": (_COMPARE, op.eq),
    "==": (_COMPARE, op.eq),
    "!=": (_COMPARE, op.ne),
    "<>": (_COMPARE, op.ne),
    "<": (_COMPARE, op.lt),
    "<=": (_COMPARE, op.le),
    ">": (_COMPARE, op.gt),
    ">=": (_COMPARE, op.ge),
    "||": (_JOIN, lambda a, b: op.join_text(as_text(a), as_text(b))),
    "+": (_ADD, op.add),
    "-": (_ADD, op.subtract),
    "*": (_MULTIPLY, op.multiply),
    "/": (_MULTIPLY, op.divide),
    "%": (_MULTIPLY, op.remainder),
}
_TESTS = ("is", "not", "in", "between", "like", "ilike")
_STRENGTH = {key: strength for key, (strength, _) in _BINARY.items()}
_STRENGTH |= dict.fromkeys(_TESTS, _COMPARE) | {"^": _POWER, "::": _CAST}
_CONSTANTS = {"null": null(), "true": literal(True), "false": literal(False)}


def parse_formula(
    formula: str,
    schema: Schema,
    parameters: Parameters,
    warn: Callable[[str], None],
    placeholders: Mapping[str, Expr] | None = None,
) -> Expr:
    """`placeholders` are names that stand for something other than a column of that name."""
    return _Parser(formula, schema, parameters, warn, placeholders or {}).whole()


def syntax_error(formula: str, parameters: Parameters) -> FormulaError | None:
    """The first mistake that shows without knowing the columns."""
    try:
        parse_formula(formula, _AnyColumns(), parameters, lambda _: None)
    except HeadraceError as error:
        return error if isinstance(error, FormulaSyntaxError) else None
    return None


class _AnyColumns(Schema):
    def __missing__(self, name: str) -> Type:
        return NULL


class _Parser:
    def __init__(
        self,
        formula: str,
        schema: Schema,
        parameters: Parameters,
        warn: Callable[[str], None],
        placeholders: Mapping[str, Expr],
    ) -> None:
        self.placeholders = placeholders
        self.formula, self.schema, self.parameters, self.warn = formula, schema, parameters, warn
        self.tokens = tokenize(formula)[::-1]
        self.nesting = 0

    def whole(self) -> Expr:
        if self.next.kind == "end":
            raise HeadraceError("the formula is empty")
        value = self.expression()
        if self.next.kind != "end":
            raise self.unexpected("an operator")
        return value

    @property
    def next(self) -> Token:
        return self.tokens[-1]

    def accept(self, key: str) -> bool:
        return self.next.key == key and bool(self.tokens.pop())

    def expect(self, key: str) -> None:
        if not self.accept(key):
            raise self.unexpected(f'"{key}"')

    def unexpected(self, wanted: str) -> FormulaError:
        found = f'found "{self.next.text[:40]}"' if self.next.text else "the formula ends"
        message = f"expected {wanted}, but {found}"
        return FormulaSyntaxError(self.formula, self.next.position, self.next.end, message)

    @contextmanager
    def at(self, token: Token) -> Iterator[None]:
        """Give a position to any error that has none yet."""
        try:
            yield
        except FormulaError:
            raise
        except HeadraceError as error:
            raise FormulaError(self.formula, token.position, token.end, str(error)) from None

    def expression(self, weakest: int = 0) -> Expr:
        """Everything up to the next operator that binds no tighter than `weakest`."""
        with self.at(self.next):
            value = self.operand()
        while _STRENGTH.get(self.next.key, 0) > weakest:
            with self.at(self.next):
                value = self.operation(value, self.tokens.pop().key)
        return value

    def nested(self, weakest: int = 0) -> Expr:
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise HeadraceError(
                f"the formula is nested more than {MAX_NESTING} deep",
                "Compute a part of it in a column of its own.",
            )
        value = self.expression(weakest)
        self.nesting -= 1
        return value

    def operation(self, left: Expr, key: str) -> Expr:
        if key in _TESTS:
            return self.test(left, key)
        if key == "::":
            return cast(left, self.type())
        if key == "^":
            return self.call("power", left, self.nested(_SIGN))
        if key in ("+", "-") and self.at_interval():
            count, unit = self.interval()
            return self.call(f"add_{unit}s", left, count if key == "+" else op.negate(count))
        strength, combine = _BINARY[key]
        return combine(left, self.expression(strength))

    def test(self, value: Expr, key: str) -> Expr:
        negated = key == "not" or (key == "is" and self.accept("not"))
        if key == "not":
            if self.next.key not in _TESTS[2:]:
                raise self.unexpected('"in", "between" or "like"')
            key = self.tokens.pop().key
        if key == "is":
            result = self.is_test(value)
        elif key == "in":
            self.expect("(")
            result = op.is_in(value, self.arguments())
        elif key == "between":
            low = self.expression(_COMPARE)
            self.expect("and")
            result = op.between(value, low, self.expression(_COMPARE))
        else:
            result = _like(key, value, self.expression(_COMPARE))
        return op.not_(result) if negated else result

    def is_test(self, value: Expr) -> Expr:
        if self.accept("true"):
            return op.not_(op.not_true(value))
        if self.accept("false"):
            return op.not_(op.not_true(op.not_(value)))
        self.expect("null")
        return is_null(value)

    def operand(self) -> Expr:
        if self.next.kind == "end" or self.next.key in _STRENGTH.keys() - {"not", "+", "-"}:
            raise self.unexpected("a value")
        token = self.tokens.pop()
        match token.kind, token.key:
            case "number", _:
                return _number(token.text)
            case "text", _:
                return self.text(token)
            case "parameter", _:
                return self.parameters.value(token.text)
            case _, "(":
                value = self.nested()
                self.expect(")")
                return value
            case _, "-" | "+":
                value = op.negate(self.nested(_SIGN))
                return value if token.key == "-" else op.negate(value)
            case _, "not":
                return op.not_(self.nested(_NOT))
            case _, "case":
                return self.case()
            case _, key if key in _CONSTANTS:
                return _CONSTANTS[key]
            case "word", key if key not in KEYWORDS:
                return self.word(token)
            case "column", _:
                return self.column(token.content)
        self.tokens.append(token)
        raise self.unexpected("a value")

    def column(self, name: str) -> Expr:
        if name in self.placeholders:
            return self.placeholders[name]
        if self.placeholders and name not in self.schema:
            raise unknown("column", name, [*self.placeholders, *self.schema])
        return self.schema.column(name)

    def text(self, token: Token) -> Expr:
        if token.text[0] == '"' and token.content in self.schema:
            self.warn(
                f"{token.text} is text here, but a column has that name too\n"
                f"  Write {quote_column(token.content)} for the column, or single quotes for text."
            )
        return literal(self.parameters.fill(token.content))

    def word(self, token: Token) -> Expr:
        if token.key in ("date", "datetime", "timestamp", "time") and self.next.kind == "text":
            return cast(self.text(self.tokens.pop()), parse_type(token.key))
        if not self.accept("("):
            spaced = f"{token.text} {self.next.text}"
            if token.text not in self.schema and any(n.startswith(spaced) for n in self.schema):
                raise self.unbracketed(token)
            return self.column(token.text)
        if token.key in ("cast", "try_cast"):
            value = self.nested()
            self.expect("as")
            type = self.type()
            self.expect(")")
            return cast(value, type, strict=token.key == "cast")
        if token.key in ("sum", "mean", "avg", "count", "min", "max"):
            message = (
                f"a formula sees one row at a time, so it has no {token.key}()\n"
                "  Use a group_by or window node; greatest() and least() compare within a row."
            )
            raise FormulaSyntaxError(self.formula, token.position, token.end, message)
        if token.key not in FUNCTIONS:
            error = UnknownName("function", token.text, FUNCTIONS)
            raise FormulaSyntaxError(
                self.formula, token.position, token.end, str(error), error.match
            )
        return self.call(token.key, *([] if self.accept(")") else self.arguments()))

    def unbracketed(self, token: Token) -> FormulaError:
        names = (name for name in self.schema if self.formula.startswith(name, token.position))
        name = max(names, key=len, default="")
        end, instead = self.next.end, None
        if len(name) > len(token.text):
            end, instead = token.position + len(name), quote_column(name)
        message = "a column name with spaces needs [brackets]"
        return FormulaError(self.formula, token.position, end, message, instead)

    def call(self, name: str, *arguments: Expr) -> Expr:
        return FUNCTIONS[name](arguments, self.parameters.now)

    def arguments(self) -> list[Expr]:
        values = [self.nested()]
        while self.accept(","):
            values.append(self.nested())
        self.expect(")")
        return values

    def case(self) -> Expr:
        subject = None if self.next.key == "when" else self.nested()
        branches: list[tuple[Expr, Expr]] = []
        self.expect("when")
        while not branches or self.accept("when"):
            with self.at(self.next):
                test = op.eq(subject, self.nested()) if subject else op.condition(self.nested())
            self.expect("then")
            branches.append((test, self.nested()))
        otherwise = self.nested() if self.accept("else") else None
        self.expect("end")
        return op.case(branches, otherwise)

    def type(self) -> Type:
        if self.next.kind != "word":
            raise self.unexpected("a type")
        name = self.tokens.pop().text
        while (self.next.key == "(" or "(" in name) and name[-1] != ")" and self.next.text:
            name += self.tokens.pop().text
        return parse_type(name)

    def at_interval(self) -> bool:
        return self.next.key == "interval" and self.tokens[-2].kind in (
            "number",
            "text",
            "parameter",
        )

    def interval(self) -> tuple[Expr, str]:
        """`interval 3 day`, `interval '3' day` or `interval '3 days'`."""
        self.tokens.pop()
        count, unit = self.operand(), ""
        if isinstance(count, Literal) and count.type == STRING:
            number, _, unit = str(count.value).strip().partition(" ")
            count = cast(literal(number), parse_type("int"))
        if not unit and self.next.kind == "word":
            unit = self.tokens.pop().key
        unit = unit.strip().lower().removesuffix("s")
        if f"add_{unit}s" not in FUNCTIONS:
            raise unknown("unit", unit, (name for name in UNITS if name != "quarter"))
        return count, unit


def _number(text: str) -> Expr:
    if "e" in text.lower():
        return literal(float(text))
    if "." in text:
        return literal(Decimal(text))
    if len(text) > MAX_DIGITS:
        raise HeadraceError(f"a whole number can have at most {MAX_DIGITS} digits")
    return literal(int(text))


def _like(key: str, text: Expr, pattern: Expr) -> Expr:
    if text.type not in (STRING, NULL):
        raise HeadraceError(f"{key} needs text, not {text.type}", "Convert it with to_string().")
    if not (isinstance(pattern, Literal) and isinstance(pattern.value, str)):
        raise HeadraceError(
            f"the pattern after {key} must be text in quotes",
            "For a column use contains(). A parameter can stand inside the quotes: '%${name}%'.",
        )
    if key == "ilike":
        return like(call("lower", STRING, widen(text, STRING)), pattern.value.lower())
    return like(widen(text, STRING), pattern.value)
