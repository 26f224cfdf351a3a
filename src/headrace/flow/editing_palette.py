"""What the editor offers: the nodes with their forms, the functions and the types."""

import inspect
from functools import cache
from typing import Literal

from pydantic import BaseModel, Field

from headrace.flow.contract import Contract
from headrace.flow.document import ParameterEntry
from headrace.nodes import GROUPS, Output, node_class, node_types
from headrace.nodes.forms import Form, form_of
from headrace.plan.functions import FUNCTIONS

TYPES = (
    "string", "int", "float", "decimal(18,2)", "bool", "date", "datetime", "time", "duration",
    "binary", "list", "struct",
)  # fmt: skip
# The document's model has no words for a form.
_PARAMETER: dict[str, Form] = {
    "name": {"title": "Name", "description": "Write `${name}` in any setting to use its value"},
    "type": {"title": "Type", "description": "What kind of value it is", "x-widget": "type"},
    "default": {
        "title": "Default",
        "description": "Used unless a run gives another",
        "x-widget": "value",
    },
    "description": {"title": "Description", "description": "What it is for"},
}


class NodeGroup(BaseModel):
    name: str
    title: str


class NodeInfo(BaseModel):
    type: str
    title: str
    group: str
    help: str
    keywords: list[str]
    role: Literal["source", "transform", "output"]
    inputs: list[str]
    variadic: bool
    ports: list[str]
    # A model has a method named `schema`.
    form: Form = Field(alias="schema")


class FunctionInfo(BaseModel):
    name: str
    signature: str
    help: str
    example: str


class Palette(BaseModel):
    groups: list[NodeGroup]
    nodes: list[NodeInfo]
    functions: list[FunctionInfo]
    types: list[str]
    contract: Form
    parameter: Form


@cache
def palette() -> Palette:
    types = node_types()
    groups = list(dict.fromkeys([*GROUPS, *types.values()]))
    order = sorted(types, key=lambda t: (groups.index(types[t]), node_class(t).listing.place))
    parameter = form_of(ParameterEntry)
    fields = {name: f | _PARAMETER.get(name, {}) for name, f in parameter["properties"].items()}
    return Palette(
        groups=[NodeGroup(name=name, title=GROUPS.get(name, _words(name))) for name in groups],
        nodes=[_info(type) for type in order],
        functions=[
            FunctionInfo(name=f.name, signature=f.signature, help=f.help, example=f.example)
            for f in FUNCTIONS.values()
        ],
        types=list(TYPES),
        contract=form_of(Contract),
        parameter=parameter | {"description": "", "properties": fields},
    )


def _info(type: str) -> NodeInfo:
    kind = node_class(type)
    most = kind.input_counts()[1]
    return NodeInfo(
        type=type,
        title=kind.listing.title or _words(type),
        group=node_types()[type],
        help=" ".join(inspect.cleandoc(kind.__doc__ or "").partition("\n\n")[0].split()),
        keywords=[word.strip() for word in kind.listing.keywords.split(",") if word],
        role="output" if issubclass(kind, Output) else "source" if most == 0 else "transform",
        inputs=list(kind.input_names()),
        variadic=most is None,
        ports=list(kind.ports),
        schema=form_of(kind),
    )


def _words(name: str) -> str:
    return name.replace("_", " ").capitalize()
