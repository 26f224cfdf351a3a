"""A node's line on the canvas."""

from headrace.errors import HeadraceError, shortened
from headrace.flow.planner import Step
from headrace.nodes import Node

_LONGEST = 48


def summary_of(step: Step, kind: type[Node]) -> str:
    """With its `${parameters}` unfilled. Empty while its settings cannot be read."""
    node = _as_written(step, kind)
    return "" if node is None else shortened(" ".join(node.summary().split()), _LONGEST)


def _as_written(step: Step, kind: type[Node]) -> Node | None:
    raw = step.entry.params
    if step.node is not None and "${" not in repr(raw):
        return step.node
    try:
        return kind.read(raw)
    except HeadraceError:
        if step.node is None:
            return None
    # A number or a choice is a parameter, and only its value passes for one.
    unfilled = {
        name: raw[name]
        for name, value in step.node
        if "${" in str(raw.get(name)) and not isinstance(value, list | dict)
    }
    return step.node.model_copy(update=unfilled)
