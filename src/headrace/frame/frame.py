"""A frame is one output of a node, together with all the nodes before it."""

import datetime as dt
import keyword
import os
from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_origin

import polars as pl

from headrace.errors import HeadraceError, closest, unknown
from headrace.flow.document import FORMAT, FlowFile
from headrace.flow.problems import Problem
from headrace.flow.text import dump
from headrace.formats.atomic import replacing
from headrace.formats.paths import located
from headrace.formula.parameters import Parameters, as_plain_text
from headrace.frame.expression import Expression
from headrace.nodes import Node, Output, node_class, node_types
from headrace.nodes.node import MAIN
from headrace.plan.graph import walk
from headrace.runtime.flow import Flow


@dataclass(frozen=True, eq=False, repr=False)
class _Call:
    type: str
    params: dict[str, Any]
    contract: Any
    wires: Sequence[tuple["_Call", str]]

    @property
    def inputs(self) -> list["_Call"]:
        return [call for call, _ in self.wires]


class Frame:
    """Every node type is a method: further inputs come first, then its settings by name.

    Other unnamed arguments are the node's first setting, as in `limit(5)` or `select("a", "b")`.
    A type that is a Python keyword has an underscore after it, as in `assert_`.
    """

    def __init__(self, call: _Call, port: str = MAIN) -> None:
        self._call, self._port = call, port

    def __getattr__(self, name: str) -> Callable[..., "Frame"]:
        if (type := _methods().get(name, name)) not in node_types():
            match = closest(name, dir(self))
            raise AttributeError(
                f"a frame has no {name}" + (f". Did you mean {match}?" if match else "")
            )
        return partial(add_node, type, self)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_methods()]

    def __repr__(self) -> str:
        return f"<Frame: {' → '.join(call.type for call in walk([self._call]))}>"

    def port(self, name: str) -> "Frame":
        """Another output of the last node, such as a filter's `rejected`."""
        if name not in (ports := node_class(self._call.type).ports):
            raise unknown("port", name, ports)
        return Frame(self._call, name)

    def write_catalog_table(self, table: str, **settings: Any) -> "Frame":
        """Write a table at once, with the settings of the `write_catalog` node."""
        return add_node("write_catalog", self, table=table, **settings)

    def check(self) -> list[Problem]:
        """What would fail, without running anything."""
        return self._flow().check()

    def collect(self, engine: str | None = None) -> pl.DataFrame:
        """All rows. Nothing is written."""
        return self._flow().collect(f"{self._nodes()[-1]['id']}.{self._port}", engine=engine)

    def write_excel(
        self, path: str | os.PathLike[str], worksheet: str | None = None, **settings: Any
    ) -> "Frame":
        """`write_file` for a workbook. With `write_mode="update"`, its other tabs are kept."""
        if worksheet is not None and "sheet" in settings:
            raise HeadraceError("write_excel: worksheet and sheet are one setting, given twice")
        tab = {} if worksheet is None else {"sheet": worksheet}
        return add_node("write_file", self, path, **{"format": "excel"} | tab | settings)

    def save_flow(self, path: str | os.PathLike[str]) -> None:
        """Save the nodes as a flow file: JSON if its name says so, else YAML."""
        file = Path(path).absolute()
        nodes = self._nodes(relative_to=Path(_plain(file.parent)))
        text = dump(
            {"format": FORMAT, "name": file.stem, "nodes": nodes}, file.suffix.lower() == ".json"
        )
        try:
            with replacing(file) as draft:
                draft.write(text.encode())
        except OSError as error:
            raise HeadraceError(f"cannot write {file}: {error.strerror}") from error

    def _flow(self, writing: bool = False) -> Flow:
        nodes = self._nodes()
        for node in nodes[: -1 if writing else None]:
            if issubclass(node_class(node["type"]), Output):
                # It has written already, and now only passes its rows on.
                node.update(type="drop", params={"columns": []})
        return Flow(FlowFile.of({"nodes": nodes}, Path.cwd()))

    def _nodes(self, relative_to: Path | None = None) -> list[dict[str, Any]]:
        ids: dict[_Call, str] = {}
        counts: Counter[str] = Counter()
        nodes = []
        for call in walk([self._call]):
            counts[call.type] += 1
            ids[call] = call.type + (f"_{counts[call.type]}" if counts[call.type] > 1 else "")
            params = dict(call.params)
            if (
                relative_to
                and "path" in params
                and Path(params["path"]).is_relative_to(relative_to)
            ):
                params["path"] = Path(params["path"]).relative_to(relative_to).as_posix()
            inputs = [ids[source] + f".{port}" * (port != MAIN) for source, port in call.wires]
            parts = {"inputs": inputs, "params": params, "contract": call.contract}
            nodes.append(
                {"id": ids[call], "type": call.type} | {k: v for k, v in parts.items() if v}
            )
        return nodes


def _methods() -> dict[str, str]:
    """The node type behind each method's name."""
    return {type + "_" * keyword.iskeyword(type): type for type in node_types()}


def add_node(type: str, /, *arguments: Any, contract: Any = None, **settings: Any) -> Frame:
    """The one way in which a node becomes a function or a method. An output runs at once."""
    kind = node_class(type)
    frames = [frame for argument in arguments for frame in _frames_in(argument)]
    values = [argument for argument in arguments if not _frames_in(argument)]
    try:
        params = _plain(_first_setting(kind, values, settings) | settings)
        if isinstance(params.get("path"), str):
            params["path"] = str(located(params["path"], Path(_plain(Path.cwd()))))
        kind.check_inputs(len(frames))
        kind.read(params, Parameters())
    except HeadraceError as error:
        raise HeadraceError(f"{type}: {error}") from None
    frame = Frame(_Call(type, params, _plain(contract), [(f._call, f._port) for f in frames]))
    if issubclass(kind, Output):
        frame._flow(writing=True).run()
    return frame


def _frames_in(argument: Any) -> list[Frame]:
    items = argument if isinstance(argument, list | tuple) else [argument]
    return list(items) if all(isinstance(item, Frame) for item in items) else []


def _first_setting(kind: type[Node], values: list[Any], named: Container[str]) -> dict[str, Any]:
    if not values:
        return {}
    fields = kind.model_fields
    setting = "table" if "table" in fields else next(iter(fields))
    field = fields[setting]
    if setting in named:
        raise HeadraceError(f"{setting} is given twice")
    if len(values) > 1 and get_origin(field.annotation) is not list:
        raise HeadraceError(f"only {setting} can be given without its name")
    return {setting: values if len(values) > 1 else values[0]}


def _plain(value: Any, key: str = "") -> Any:
    """A setting as a flow file can hold it."""
    match value:
        case Mapping():
            return {name: _plain(item, name) for name, item in value.items()}
        case Set():
            return _plain(sorted(value, key=str), key)
        case list() | tuple() | range():
            return [_plain(item, key) for item in value]
        case os.PathLike():
            return as_plain_text(os.fsdecode(value))
        case Expression(column=str(name)) if key not in ("expr", "condition"):
            return as_plain_text(name)
        case Expression() | dt.time():
            return str(value)
        case dt.timedelta():
            return value.total_seconds()
        case pl.Expr():
            raise HeadraceError("this is a Polars expression", "Use headrace.col, or a formula.")
    return value
