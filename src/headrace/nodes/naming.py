"""Names for the columns that a node adds of its own accord."""

from collections.abc import Container
from itertools import count


def free(name: str, *taken: Container[str]) -> str:
    """The name, or else the first of `name_2`, `name_3` and so on that no column has."""
    candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(new for new in candidates if not any(new in names for names in taken))
