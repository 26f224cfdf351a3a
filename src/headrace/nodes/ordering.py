"""The settings for an order, shared by the nodes that have one."""

from collections.abc import Sequence

from headrace.errors import HeadraceError
from headrace.plan.relations import SortKey


def sort_keys(names: Sequence[str], descending: Sequence[bool]) -> list[SortKey]:
    flags = list(descending) * len(names) if len(descending) == 1 else descending
    if len(flags) != len(names):
        raise HeadraceError(
            f"descending has {len(flags)} flags for {len(names)} columns",
            "Give one flag for all, or one for each.",
        )
    return list(map(SortKey, names, flags))
