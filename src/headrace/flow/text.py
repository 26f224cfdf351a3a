"""Flow files as text: YAML 1.2 or JSON in, readable YAML or JSON out, and the line of a key."""

import datetime as dt
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import ConstructorError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.representer import SafeRepresenter

from headrace.errors import HeadraceError
from headrace.plan.values import text_of

MAX_BYTES = 10_000_000
MAX_DEPTH = 32
# Counted with every alias written out.
MAX_VALUES = 1_000_000

Keys = Sequence[str | int]

_YAML_HINTS = {
    "'\\t'": "Indent with spaces, not tabs.",
    "escape": "In double quotes a backslash is special. Use single quotes.",
    "duplicate key": "Each key can stand once.",
}
_QUOTE_HINT = (
    "Check the indentation. Put quotes around a value that starts with [ or ', or holds : { or #."
)


class _Constructor(SafeConstructor):
    """Keeps what was typed: 007 stays a code, and 0.10 keeps its digits."""

    def number(self, node: ScalarNode) -> Any:
        text = str(node.value)
        if re.fullmatch(r"-?(0|[1-9][0-9]{0,37})", text):
            return int(text)
        if re.fullmatch(
            r"[-+]?((0|[1-9][0-9]*)?\.[0-9]*|[0-9](\.[0-9]*)?[eE][-+]?[0-9]{1,3})", text
        ):
            return Decimal(text) if text.strip("+-.") else text
        return float(text.replace(".", "")) if re.fullmatch(r"(?i)[-+]?\.(inf|nan)", text) else text

    def moment(self, node: ScalarNode) -> Any:
        with suppress(ValueError):
            return (dt.datetime if ":" in node.value else dt.date).fromisoformat(node.value)
        return node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        for key, _ in node.value if isinstance(node, MappingNode) else ():
            if not isinstance(key, ScalarNode):
                raise ConstructorError(None, None, "a key must be plain text", key.start_mark)
            if not str(key.tag).endswith(":merge"):
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


for _tag, _construct in {
    "int": _Constructor.number,
    "float": _Constructor.number,
    "timestamp": _Constructor.moment,
    "value": SafeConstructor.construct_scalar,
}.items():
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", _construct)


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    yaml.max_depth = MAX_DEPTH
    return yaml


class FlowText:
    """The text of one flow file."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.is_json = path.suffix.lower() == ".json"
        try:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise self._error(None, f"a flow file can have at most {MAX_BYTES:,} bytes")
            self.text = data.decode(json.detect_encoding(data))
        except OSError as error:
            raise HeadraceError(f"cannot open {path}: {error.strerror}") from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise self._error(line, "this is not UTF-8 text", "Save the file as UTF-8.") from None

    def _error(self, line: int | None, message: str, hint: str = "") -> HeadraceError:
        return HeadraceError(f"{self.name}{f', line {line}' if line else ''}: {message}", hint)

    def parse(self) -> Any:
        try:
            if self.is_json:
                data = json.loads(
                    self.text, parse_float=Decimal, object_pairs_hook=_without_repeats
                )
            else:
                data = _yaml().load(self.text)
            check_size(data)
        except json.JSONDecodeError as error:
            raise self._error(error.lineno, f"not valid JSON: {error.msg}") from None
        except MarkedYAMLError as error:
            raise self._malformed(error) from None
        except RecursionError:
            raise self._error(None, f"nested more than {MAX_DEPTH} deep") from None
        except (YAMLError, ValueError, KeyError, AssertionError, HeadraceError) as error:
            raise self._error(None, str(error).partition("\n")[0]) from None
        return data

    def _malformed(self, error: MarkedYAMLError) -> HeadraceError:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        problem = str(error.problem).partition(" with value")[0]
        if "maximum depth" in problem:
            return self._error(line, f"nested more than {MAX_DEPTH} deep")
        if error.context_mark and re.search("flow|quoted", str(error.context)):
            problem += f", in what opens on line {error.context_mark.line + 1}"
        hint = next((hint for sign, hint in _YAML_HINTS.items() if sign in problem), _QUOTE_HINT)
        return self._error(line, f"not valid YAML: {problem}", hint)

    @cached_property
    def _tree(self) -> Node | None:
        with suppress(YAMLError):
            tree: Node = _yaml().compose(self.text.expandtabs(1) if self.is_json else self.text)
            return tree
        return None

    def line(self, keys: Keys, about: str | None = None) -> int | None:
        """The line of the last key that exists, or of the text `about` below it."""
        if "\n" not in self.text.strip():
            return 1
        if (node := self._tree) is None:
            return None
        line = node.start_mark.line
        for key in keys:
            if not (found := _child(node, key)):
                break
            line, node = found[0].start_mark.line, found[1]
        lines = (scalar.start_mark.line for scalar in _scalars(node) if scalar.value == about)
        return int(next(lines, line) if about else line) + 1


def _child(node: Node, key: str | int) -> tuple[Node, Node] | None:
    if isinstance(node, SequenceNode) and isinstance(key, int) and key < len(node.value):
        return node.value[key], node.value[key]
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next((pair for pair in pairs if pair[0].value == key), None)


def _scalars(node: Node) -> Iterator[Node]:
    if isinstance(node, ScalarNode):
        yield node
    else:
        for item in node.value:
            for child in item if isinstance(item, tuple) else (item,):
                yield from _scalars(child)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f'the key "{key}" stands twice in one object')
        mapping[key] = value
    return mapping


def check_size(data: Any) -> None:
    """Refuse data that is too deep, too large, or not text that can be written again."""
    level, count = [data], 0
    for _ in range(MAX_DEPTH):
        containers = [item for item in level if isinstance(item, dict | list)]
        count += sum(map(len, containers))
        if count > MAX_VALUES:
            raise HeadraceError(f"a flow can hold at most {MAX_VALUES:,} values")
        "".join(item for item in level if isinstance(item, str)).encode()
        level = [v for c in containers for v in ((*c, *c.values()) if isinstance(c, dict) else c)]
        if not level:
            return
    raise HeadraceError(f"nested more than {MAX_DEPTH} deep")


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_Representer.add_representer(
    Decimal, lambda self, number: self.represent_scalar("tag:yaml.org,2002:float", text_of(number))
)


def dump(document: dict[str, Any], as_json: bool) -> str:
    if as_json:
        return json.dumps(document, indent=2, ensure_ascii=False, default=text_of) + "\n"
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer = _Representer
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 100
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(document, text)
    return text.getvalue()
