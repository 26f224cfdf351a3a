"""The connected components of a graph whose edges are rows."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Numbers = NDArray[np.int64]


def run(edges: pl.DataFrame) -> pl.DataFrame:
    """Each row's component, counted from 1 in the order in which they first come."""
    items, a, b = numbered(*edges)
    whole = (a >= 0) & (b >= 0)
    roots = _roots(len(items), a[whole], b[whole])
    either = pl.Series(np.maximum(a, b)).replace(-1, None)
    return pl.Series(roots).rank("dense").gather(either).to_frame()


def numbered(a: pl.Series, b: pl.Series) -> tuple[pl.Series, Numbers, Numbers]:
    """The distinct values of two columns as they come, row by row, and each column as places
    among them. A null is -1."""
    by_row = np.arange(2 * len(a)).reshape(2, -1).T.ravel()
    ends = pl.concat([a, b]).gather(by_row).to_frame("item")
    items = ends.drop_nulls().unique(maintain_order=True)
    found = ends.join(items.with_row_index("place"), "item", "left", maintain_order="left")
    places = found["place"].cast(pl.Int64).fill_null(-1).to_numpy()
    return items["item"], places[::2], places[1::2]


def _roots(count: int, a: Numbers, b: Numbers) -> Numbers:
    """The lowest vertex that each is connected to.

    Every tree joins its lowest neighbour and is then flattened. Two such rounds at least halve
    the number of trees, however long the chains are.
    """
    roots = np.arange(count)
    while len(a):
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(above := roots[roots], roots):
            roots = above
        apart = roots[a] != roots[b]
        a, b = roots[a[apart]], roots[b[apart]]
    return roots
