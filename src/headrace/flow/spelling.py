"""New values as text, in the style of the examples: on one line where they fit."""

import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from headrace.plan.values import text_of

WIDTH = 100

# Text that YAML reads back as itself without quotes, between brackets too.
_BARE = re.compile(r"(?!(?i:true|false|null)$)(?:[^\W\d_]|/|\.\.?/)(?:[\w ./*()-]*[\w./*()-])?")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# Lists and mappings that are read down the page, however short.
_LONG_FORM = ("nodes", "notes", "parameters", "layout")


def inline(value: Any, as_json: bool = False) -> str:
    match value:
        case dict():
            pairs = (f"{inline(k, as_json)}: {inline(v, as_json)}" for k, v in value.items())
            return "{" + ", ".join(pairs) + "}"
        case list():
            return "[" + ", ".join(inline(item, as_json) for item in value) + "]"
        case str() if not as_json and _BARE.fullmatch(value):
            return value
        case str():
            quoted = json.dumps(value, ensure_ascii=False)
            return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
        case float() if not as_json and not math.isfinite(value):
            return re.sub("(?=inf|nan)", ".", repr(value))
        case float() | None:
            return json.dumps(value).removesuffix(".0")
        case Decimal():
            return str(value)
    return text_of(value)


def json_block(value: Any, indent: str, step: str = "  ") -> str:
    """JSON that starts on a line with this indentation."""
    short = inline(value, as_json=True)
    if not isinstance(value, dict | list) or len(indent) + len(short) <= WIDTH - 20:
        return short
    inner = indent + step
    keys = [f"{inline(key, True)}: " for key in value] if isinstance(value, dict) else None
    items = value.values() if isinstance(value, dict) else value
    lines = (
        f"{inner}{keys[at] if keys else ''}{json_block(item, inner, step)}"
        for at, item in enumerate(items)
    )
    return f"{short[0]}\n" + ",\n".join(lines) + f"\n{indent}{short[-1]}"


def yaml_entry(key: str | None, value: Any, column: int, *, literals: bool = True) -> str:
    """`key: value`, or without a key `- value`, to start at this column."""
    return f"\n{' ' * column}".join(_lines(key, value, column, literals))


def _lines(key: str | None, value: Any, column: int, literals: bool) -> Iterator[str]:
    head = "-" if key is None else f"{inline(key)}:"
    short = f"{head} {inline(value)}"
    if literals and key is not None and isinstance(value, str) and _suits_literal(value):
        yield f"{head} |{'' if value.endswith(chr(10)) else '-'}"
        yield from (f"  {line}" for line in value.removesuffix("\n").split("\n"))
    elif not isinstance(value, dict | list) or not value or _fits(key, value, column, short):
        yield short
    else:
        inside = value.items() if isinstance(value, dict) else ((None, item) for item in value)
        lines = (line for k, v in inside for line in _lines(k, v, column + 2, literals))
        yield head if key is not None else f"- {next(lines)}"
        yield from (f"  {line}" for line in lines)


def _fits(key: str | None, value: Any, column: int, line: str) -> bool:
    is_node = key is None and isinstance(value, dict) and {"id", "type"} <= value.keys()
    is_long_form = is_node or (column == 0 and key in _LONG_FORM)
    return not is_long_form and column + len(line) <= WIDTH and "\\n" not in line


def _suits_literal(text: str) -> bool:
    odd = text[:1].isspace() or text.removesuffix("\n")[-1:].isspace() or _UNPRINTABLE.search(text)
    return "\n" in text and not odd
