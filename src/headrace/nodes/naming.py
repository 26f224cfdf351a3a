"""Names for the columns that a node adds."""

from collections.abc import Container, Iterable
from itertools import count

from headrace.errors import HeadraceError


def free(name: str, *taken: Container[str]) -> str:
    """The name, or else the first of `name_2`, `name_3` and so on that no column has."""
    candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(new for new in candidates if not any(new in names for names in taken))


def check_free(new: Iterable[str], taken: Iterable[str], hint: str) -> None:
    """Refuse a name that would replace a column, where the user has not asked for that."""
    others = set(taken)
    if (name := next((name for name in new if name in others), None)) is not None:
        raise HeadraceError(f'there is a column named "{name}" already', hint, about=name)
