"""Leaving out the settings that say nothing."""

from contextlib import suppress
from typing import Any, get_args

from pydantic import BaseModel

from headrace.errors import HeadraceError
from headrace.flow.contract import Contract
from headrace.flow.document import Doc, Document
from headrace.flow.matching import same
from headrace.nodes import node_class


def defaults(model: type[BaseModel] | None) -> dict[str, Any]:
    fields = model.model_fields if model else {}
    return {
        field.alias or name: field.get_default(call_default_factory=True)
        for name, field in fields.items()
        if not field.is_required()
    }


def settings_model(node: Doc) -> type[BaseModel] | None:
    with suppress(HeadraceError):
        return node_class(str(node.get("type")))
    return None


def outline(document: Doc) -> Doc:
    """Without the defaults of the document itself. What is inside `params` is not looked at."""
    shorter: Doc = _without_defaults(document, Document)
    return shorter


def tidied(document: Doc, other: Doc) -> Doc:
    """Without any defaults, but for the nodes that stand unchanged in `other`.

    Those compare equal as they are, and loading a node's class can load an engine.
    """
    document = outline(document)
    others = {str(node["id"]): node for node in outline(other).get("nodes", [])}
    nodes = [
        node if same(node, others.get(str(node["id"]))) else _tidied_node(node)
        for node in document.get("nodes", [])
    ]
    return document | {"nodes": nodes} if nodes else document


def _tidied_node(node: Doc) -> Doc:
    models = {"params": settings_model(node), "contract": Contract}
    tidy = {key: _without_defaults(value, models.get(key)) for key, value in node.items()}
    return {key: value for key, value in tidy.items() if key not in models or value != {}}


def _without_defaults(raw: Any, model: type[BaseModel] | None) -> Any:
    if model and isinstance(raw, list):
        return [_without_defaults(item, model) for item in raw]
    if not (model and isinstance(raw, dict)):
        return raw
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    usual, kept = defaults(model), {}
    for key, value in raw.items():
        if key not in fields:
            kept[key] = value
        elif not _says_nothing(value, fields[key].annotation, usual.get(key)):
            kept[key] = _without_defaults(value, _model_in(fields[key].annotation))
    return kept


def _says_nothing(value: Any, annotation: Any, default: Any) -> bool:
    # Empty text is a value for a cell, and where it overrides a default: quote, separator.
    unfilled = value == "" and default is None and annotation is not Any
    return value is None or unfilled or same(value, default) or same([value], default)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
