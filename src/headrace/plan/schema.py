"""The columns of a table."""

from collections import Counter
from collections.abc import Container, Iterable
from itertools import count

from headrace.errors import HeadraceError, listed, unknown
from headrace.plan.expressions import Column, Expr
from headrace.plan.types import Type


class Schema(dict[str, Type]):
    """Column names and their types, in order. Asking for an absent one is a user's error."""

    def __missing__(self, name: str) -> Type:
        raise unknown("column", name, self)

    def column(self, name: str) -> Column:
        return Column(self[name], name)

    def columns(self, names: Iterable[str] | None = None) -> dict[str, Expr]:
        """The named columns, or all, ready for a projection."""
        return {name: self.column(name) for name in (self if names is None else names)}

    def only(self, names: Iterable[str]) -> "Schema":
        return Schema({name: self[name] for name in distinct(names)})

    def without(self, names: Iterable[str]) -> list[str]:
        left_out = {name: self[name] for name in names}
        return [name for name in self if name not in left_out]

    def keys_for(self, purpose: str, names: Iterable[str]) -> tuple[str, ...]:
        """The names, once checked to be columns whose values can be compared."""
        keys = self.only(names)
        for name, type in keys.items():
            if type.is_nested:
                raise HeadraceError(f'cannot {purpose} "{name}", which is a {type}', about=name)
        return tuple(keys)


def distinct(names: Iterable[str]) -> list[str]:
    """The names, once checked to be fit for the columns of one table."""
    counts = Counter(iter(names))
    if repeated := [f'"{name}"' for name, times in counts.items() if times > 1]:
        raise HeadraceError(
            f"more than one column would be named {listed(repeated)}",
            "Give each column its own name, and list it once.",
        )
    return list(counts)


def unused(name: str, *taken: Container[str]) -> str:
    """A name for a working column that none of the user's columns has."""
    candidates = (f"_{name}{number or ''}" for number in count())
    return next(new for new in candidates if not any(new in names for names in taken))
