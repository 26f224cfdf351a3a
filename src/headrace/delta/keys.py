"""Merge keys: each row needs its own."""

from collections.abc import Sequence

import polars as pl

from headrace.delta.columns import quoted
from headrace.engines.frames import safe
from headrace.errors import HeadraceError, listed, shortened


def check_present(rows: pl.DataFrame, keys: Sequence[str]) -> None:
    for key in keys:
        if count := rows[safe(key)].null_count():
            raise HeadraceError(
                f'the key "{key}" is null in {count:,} {"row" if count == 1 else "rows"}',
                "A null matches nothing. Filter those rows out, or fill the key in.",
            )


def check_unique(rows: pl.DataFrame, keys: Sequence[str], among: str = "these rows") -> None:
    values = rows.select(map(safe, keys))
    if (values.to_series() if len(keys) == 1 else values).n_unique() < rows.height:
        repeated = values.filter(values.is_duplicated()).unique(maintain_order=True)
        raise HeadraceError(
            f"the key {quoted(keys)} is repeated in {among}: {shown(repeated, keys)}",
            "Keep one row for each key, or add a column to the keys.",
        )


def shown(rows: pl.DataFrame, keys: Sequence[str]) -> str:
    """The first few keys, for a message."""
    first = rows.select(map(safe, keys)).head(6).rows()
    texts = (", ".join(shortened(str(value)) for value in row) for row in first)
    return listed((f"({text})" if len(keys) > 1 else text for text in texts), 5)
