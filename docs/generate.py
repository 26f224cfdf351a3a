"""Writes the reference pages that come from the code: `make docs`."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from headrace.nodes import node_class, node_types
from headrace.plan.functions import FUNCTIONS, GROUPS
from headrace.plan.values import text_of

NOTE = "<!-- Written by `make docs` from the code. -->"


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def functions() -> Iterator[str]:
    yield from ("# Functions", NOTE, "")
    yield "Arguments in brackets are optional. A null argument gives null, unless stated otherwise."
    for group in GROUPS:
        yield from ("", f"## {group.__doc__}", "")
        yield from (row("function", "gives", "example", "result"), row(*["---"] * 4))
        for f in FUNCTIONS.values():
            if group.__name__.endswith(f".{f.group}"):
                result = "null" if f.result is None else text_of(f.result)
                yield row(f"`{f.signature}`", f.help, f"`{f.example}`", f"`{result}`")


def settings(schema: dict[str, Any], models: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, declared in schema["properties"].items():
        field = declared | declared.get("anyOf", [{}])[0]
        choices = ", ".join(
            f"`{json.dumps(c) if not c.isidentifier() else c}`" for c in field.get("enum", ())
        )
        default = field.get("default")
        shown = "" if default in (None, [], {}) else f"`{json.dumps(default)}`"
        yield row(
            f"`{prefix}{name}`",
            "required" if name in schema.get("required", ()) else shown,
            ". One of: ".join(filter(None, (field.get("description"), choices))),
        )
        if inner := field.get("items", {}).get("$ref"):
            yield from settings(models[inner.rpartition("/")[2]], models, f"{prefix}{name}[].")


def nodes() -> Iterator[str]:
    yield from ("# Nodes", NOTE, "")
    yield "A node's `type` is its heading, and its settings go under `params`."
    for name in node_types():
        kind = node_class(name)
        schema = kind.model_json_schema()
        yield from ("", f"## {name}", "", inspect.cleandoc(kind.__doc__ or ""), "")
        yield from (row("setting", "default", "meaning"), row(*["---"] * 3))
        yield from settings(schema, schema.get("$defs", {}))


def pages() -> dict[Path, str]:
    folder = Path(__file__).parent
    return {folder / f"{page.__name__}.md": "\n".join(page()) + "\n" for page in (functions, nodes)}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
