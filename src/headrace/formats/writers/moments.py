"""Dates too far off to spell, as which databases store `infinity`. Polars would panic at one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import polars as pl

from headrace.errors import HeadraceError
from headrace.plan.protocols import Write

# Counted from 1970, in either direction.
_LAST_DAY = 90_000_000


def check_spellable(names: Iterable[str], rows: pl.DataFrame) -> None:
    for name, column in zip(names, rows, strict=True):
        if _is_too_far(column):
            raise HeadraceError(
                f'the column "{name}" has a date over 240,000 years away, such as a database\'s '
                "infinity, which this format cannot hold",
                "Filter those rows out, give them another date with a formula, or write Parquet.",
            )


@contextmanager
def only_spellable(write: Write) -> Iterator[Write]:
    """It fails on leaving, since an error among the rows would not be known as the output's."""
    faults: list[HeadraceError] = []

    def passed(batch: pl.DataFrame) -> pl.DataFrame:
        try:
            check_spellable(batch.columns, batch)
        except HeadraceError as error:
            faults.append(error)
        return batch.clear() if faults else batch

    def guarded(rows: pl.LazyFrame) -> pl.LazyFrame:
        may_fail = any(d.is_temporal() or d.is_nested() for d in rows.collect_schema().dtypes())
        return write(rows.map_batches(passed, streamable=True) if may_fail else rows)

    yield guarded
    if faults:
        raise faults[0]


def _is_too_far(column: pl.Series) -> bool:
    if isinstance(column.dtype, pl.List):
        return _is_too_far(column.explode())
    if isinstance(column.dtype, pl.Struct):
        return any(map(_is_too_far, column.struct.unnest()))
    if column.dtype not in (pl.Date, pl.Datetime):
        return False
    last = _LAST_DAY * (1 if column.dtype == pl.Date else 86_400_000_000)
    ticks = column.to_physical()
    return any(isinstance(end, int) and abs(end) > last for end in (ticks.min(), ticks.max()))
