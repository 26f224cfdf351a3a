"""Everything below each item of a hierarchy, with quantities multiplied on the way down."""

import decimal
from collections import defaultdict
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from headrace.engines.frames import dtype_of
from headrace.engines.routines.components import numbered
from headrace.errors import HeadraceError, shortened
from headrace.plan.types import INT_RANGE, Type

MAX_ROWS = 5_000_000
MAX_PATH_ITEMS = 50_000_000
_BATCH = 20_000
_EXACT = decimal.Context(prec=200, traps=[decimal.Inexact])
_AS_FLOAT = "Give a quantity column of the type float, which has room but is not exact."

# An ancestor, a descendant, its level and its quantity. A path also has its last step's parent
# and quantity, and its items.
Row = tuple[Any, ...]


def run(
    edges: pl.DataFrame,
    *,
    detail: str,
    top_level_only: bool,
    include_self: bool,
    max_depth: int | None,
    quantity_type: Type,
    separator: str | None,
) -> pl.DataFrame:
    """The edges have a parent, a child and a quantity, and the first two again as text."""
    tree = _Hierarchy(edges, max_depth, quantity_type)
    tops = [item for item in range(len(tree.items)) if not (top_level_only and tree.is_child[item])]
    tree.check_size(tops, detail, include_self)
    below = {"totals": tree.totals, "levels": tree.levels, "paths": tree.paths}[detail]
    rows = (row for top in tops for row in islice(below(top), not include_self, None))
    parts, count = [tree.frame([], detail, separator)], 0
    try:
        with decimal.localcontext(_EXACT):
            while batch := list(islice(rows, _BATCH)):
                if (count := count + len(batch)) > MAX_ROWS:
                    raise _too_large(detail)
                parts.append(tree.frame(batch, detail, separator))
    except decimal.Inexact:
        raise HeadraceError("a quantity has grown past 38 digits", _AS_FLOAT) from None
    return pl.concat(parts)


def _too_large(detail: str) -> HeadraceError:
    limit = f"the result would have more than {MAX_ROWS:,} rows"
    if detail == "paths":
        limit += f", or more than {MAX_PATH_ITEMS:,} items in its paths"
    totals = "" if detail == "totals" else ", or ask for totals"
    return HeadraceError(limit, f"Start from top-level items only or set a greatest depth{totals}.")


class _Hierarchy:
    """Items are known by their places. Each way of exploding one gives the item itself first."""

    def __init__(self, edges: pl.DataFrame, max_depth: int | None, quantity_type: Type) -> None:
        self.items, parents, children = numbered(edges["parent"], edges["child"])
        texts = pl.concat([edges["parent_text"], edges["child_text"]])
        places = pl.concat([pl.Series(parents), pl.Series(children)])
        names = pl.DataFrame({"place": places, "text": texts}).drop_nulls()
        self.names = names.unique("place", keep="first").sort("place")["text"]
        self.type, self.own_dtype = quantity_type, edges["quantity"].dtype
        self.one: Any = {"int": 1, "float": 1.0}.get(quantity_type.kind, decimal.Decimal(1))
        self.children: list[list[tuple[int, Any]]] = [[] for _ in range(len(self.items))]
        self.is_child = [False] * len(self.items)
        quantities = edges["quantity"].to_list()
        for a, b, quantity in zip(parents.tolist(), children.tolist(), quantities, strict=True):
            if a >= 0 and b >= 0:
                if quantity is None:
                    raise HeadraceError(
                        f"the quantity of {self._name(b)} in {self._name(a)} is empty",
                        "Fill it in with a fill_null node, or filter the row out.",
                    )
                self.children[a].append((b, quantity))
                self.is_child[b] = True
        self.is_leaf = pl.Series([not own for own in self.children], dtype=pl.Boolean)
        # The most steps down from each item. A parent is always higher than its child.
        self.heights = [0] * len(self.items)
        for item in self._bottom_up():
            self.heights[item] = max(
                (self.heights[c] + 1 for c, _ in self.children[item]), default=0
            )
        deepest = max(self.heights, default=0)
        self.depth = deepest if max_depth is None else min(max_depth, deepest)

    def _name(self, item: int) -> str:
        return f'"{shortened(self.names[item], 40)}"'

    def _bottom_up(self) -> list[int]:
        graph = {item: [c for c, _ in own] for item, own in enumerate(self.children) if own}
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            shown = [
                self._name(item) for item in (cycle[:19] + cycle[-1:] if cycle[20:] else cycle)
            ]
            if cycle[20:]:
                shown.insert(-1, f"{len(cycle) - 20:,} more")
            raise HeadraceError(
                f"the hierarchy has a cycle: {' → '.join(shown)}",
                "No item can be below itself. Correct or filter out one of these rows.",
            ) from None

    def check_size(self, tops: list[int], detail: str, include_self: bool) -> None:
        """Refuse what is sure to be too large, without making any of it."""
        rows = items = len(tops) * include_self
        if rows + sum(min(self.heights[top], self.depth) for top in tops) > MAX_ROWS:
            raise _too_large(detail)
        ways = dict.fromkeys(tops, 1)
        for level in range(1, self.depth + 1) if detail == "paths" else ():
            above, ways = ways, defaultdict(int)
            for item, count in above.items():
                for child, _ in self.children[item]:
                    ways[child] += count
            rows += (count := sum(ways.values()))
            items += count * (level + 1)
            if rows > MAX_ROWS or items > MAX_PATH_ITEMS:
                raise _too_large(detail)

    def levels(self, top: int) -> Iterator[Row]:
        quantities = {top: self.one}
        for level in range(min(self.heights[top], self.depth) + 1):
            if level:
                above, quantities = quantities, defaultdict(int)
                for item, quantity in above.items():
                    for child, each in self.children[item]:
                        quantities[child] += quantity * each
            for item, quantity in quantities.items():
                yield top, item, level, quantity

    def totals(self, top: int) -> Iterator[Row]:
        levels, totals = {top: 0}, defaultdict[int, Any](int)
        if self.heights[top] > self.depth:
            # Only some of the ways to an item count, so they must be told apart by length.
            for _, item, level, quantity in self.levels(top):
                levels.setdefault(item, level)
                totals[item] += quantity
        else:
            for item in (reached := [top]):
                for child, _ in self.children[item]:
                    if child not in levels:
                        levels[child] = levels[item] + 1
                        reached.append(child)
            totals[top] = self.one
            for item in sorted(reached, key=self.heights.__getitem__, reverse=True):
                for child, each in self.children[item]:
                    totals[child] += totals[item] * each
        return ((top, item, level, totals[item]) for item, level in levels.items())

    def paths(self, top: int) -> Iterator[Row]:
        stack: list[Row] = [(top, top, 0, self.one, None, None, [top])]
        while stack:
            yield (row := stack.pop())
            _, item, level, quantity, _, _, path = row
            if level < self.depth:
                stack.extend(
                    (top, child, level + 1, quantity * each, item, each, [*path, child])
                    for child, each in reversed(self.children[item])
                )

    def frame(self, rows: list[Row], detail: str, separator: str | None) -> pl.DataFrame:
        def column(at: int, dtype: Any = pl.Int64) -> pl.Series:
            return pl.Series([row[at] for row in rows], dtype=dtype)

        columns = {
            "ancestor": self.items.gather(column(0)),
            "descendant": self.items.gather(column(1)),
            "level": column(2),
        }
        if detail == "paths":
            columns |= {"parent": self.items.gather(column(4)), "per": column(5, self.own_dtype)}
        columns["quantity"] = pl.Series(list(self._quantities(rows)), dtype=dtype_of(self.type))
        columns["is_leaf"] = self.is_leaf.gather(column(1))
        if detail == "paths":
            values = self.items if separator is None else self.names
            path = _lists(values, [row[6] for row in rows])
            columns["path"] = path if separator is None else path.list.join(separator)
        return pl.DataFrame(columns)

    def _quantities(self, rows: list[Row]) -> Iterable[Any]:
        """Each as its column holds it. One that does not fit is never rounded."""
        unit = decimal.Decimal(1).scaleb(-self.type.scale)
        most = 10 ** (self.type.precision - self.type.scale)
        for top, item, _, quantity, *_ in rows:
            if self.type.kind == "decimal":
                fits = abs(quantity) < most and not quantity % unit
            else:
                fits = self.type.kind == "float" or quantity in INT_RANGE
            if not fits:
                raise HeadraceError(
                    f"the quantity of {self._name(item)} in {self._name(top)} has more digits "
                    f"than {self.type} holds",
                    _AS_FLOAT,
                )
            yield quantity.quantize(unit) if self.type.kind == "decimal" else quantity


def _lists(values: pl.Series, places: list[list[int]]) -> pl.Series:
    owners = np.repeat(np.arange(len(places)), np.fromiter(map(len, places), np.int64))
    flat = values.gather(pl.Series([place for own in places for place in own], dtype=pl.Int64))
    frame = pl.DataFrame({"owner": owners, "value": flat})
    return frame.group_by("owner", maintain_order=True).agg("value")["value"]
