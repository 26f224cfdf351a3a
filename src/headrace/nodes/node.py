"""What a node is: settings, and a `plan` method that turns its inputs into its outputs."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import PrivateAttr

from headrace.errors import HeadraceError
from headrace.formula import Parameters, parse_formula
from headrace.nodes.settings import Settings
from headrace.plan.expressions import Expr
from headrace.plan.protocols import Resolver, Sink
from headrace.plan.relations import Relation
from headrace.plan.schema import Schema

MAIN = "main"


@dataclass(frozen=True)
class Context:
    """What a node may know of the flow around it."""

    folder: Path
    cache: Path
    parameters: Parameters
    resolver: Resolver
    warn: Callable[[str], None]
    input_names: Sequence[str]


class Node(Settings):
    """The arguments of `plan` are the node's inputs. It gives a relation, or one for each port."""

    ports: ClassVar[tuple[str, ...]] = (MAIN,)
    plan: ClassVar[Callable[..., Relation | Mapping[str, Relation]]]

    _context: Context = PrivateAttr()

    @classmethod
    def configured(cls, raw: Any, context: Context) -> Self:
        node = cls.read(raw, context.parameters)
        node._context = context
        return node

    @classmethod
    @cache
    def input_counts(cls) -> tuple[int, int | None]:
        """The fewest inputs it takes, and the most if there is a most."""
        parameters = list(inspect.signature(cls.plan).parameters.values())[1:]
        fixed = sum(parameter.kind != parameter.VAR_POSITIONAL for parameter in parameters)
        return fixed, fixed if fixed == len(parameters) else None

    @classmethod
    def check_inputs(cls, count: int) -> None:
        fewest, most = cls.input_counts()
        if count < fewest or (most is not None and count > most):
            wanted = f"{'at least ' * (most is None)}{fewest or 'no'} input{'s' * (fewest != 1)}"
            raise HeadraceError(f"this node takes {wanted}, but has {count}")

    @property
    def context(self) -> Context:
        return self._context

    def formula(self, text: str, schema: Schema) -> Expr:
        return parse_formula(text, schema, self.context.parameters, self.context.warn)

    def outputs(self, inputs: Sequence[Relation]) -> dict[str, Relation]:
        planned = self.plan(*inputs)
        return {MAIN: planned} if isinstance(planned, Relation) else dict(planned)


class Output(Node):
    """A node that writes. It passes its input on, so a preview shows what it would write."""

    def plan(self, table: Relation) -> Relation:
        return table

    def sink(self, schema: Schema | None) -> Sink:
        """Where the rows go. Without a schema, it checks all that does not depend on one."""
        raise NotImplementedError
