"""Keeping every version of a row: a slowly changing dimension of type 2."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from hashlib import sha256

import polars as pl

from headrace.delta.columns import Dtypes, fitted
from headrace.delta.committing import INSERT, UPDATE, Change, Merge, action_column
from headrace.delta.keys import check_present, check_unique, shown
from headrace.delta.merging import beside, differs, old_names, widened
from headrace.delta.orders import WriteOrder
from headrace.delta.snapshot import Scd2, Snapshot
from headrace.engines.frames import safe
from headrace.engines.polars.expressions import column
from headrace.errors import HeadraceError

_MOMENT = pl.Datetime("us", "UTC")
_TICK = timedelta(microseconds=1)
_BATCH_ROWS = 100_000


def versioned(
    snapshot: Snapshot | None, rows: pl.DataFrame, dtypes: Dtypes, order: WriteOrder
) -> Change:
    scd2 = (snapshot and snapshot.scd2) or Scd2(order.merge_keys, order.scd2_columns)
    keys, names = scd2
    rows = fitted(rows, dtypes)
    if snapshot and rows.is_empty():
        skipped = ["the input is empty, so no row was end-dated"] if order.full_snapshot else []
        return Change(snapshot.dtypes, list, warnings=skipped)
    check_present(rows, keys)
    check_unique(rows, keys)
    now = pl.lit(datetime.now(UTC), _MOMENT)
    if (date := order.effective_date) and rows[safe(date)].has_nulls():
        undated = rows.filter(column(date).is_null())
        raise HeadraceError(f'the effective date "{date}" is null for {shown(undated, keys)}')
    start = column(date).cast(_MOMENT) if date else now
    rows = rows.with_columns(start.alias(safe(names.valid_from)))
    if not snapshot:
        return Change(dtypes, lambda: _opened(rows, scd2), len(rows), scd2=scd2)
    table = widened(snapshot, dtypes)
    fresh, ended = _compared(table, rows, dtypes, order)
    changed = len(ended)
    if len(fresh):
        fresh = _after_history(table, fresh, ended, order)
    on = [safe(key) for key in keys]
    ended = ended.select(on)
    ended = ended.join(fresh.select(*on, column(names.valid_from).alias(safe(names.valid_to))), on)
    if order.full_snapshot:
        ended = pl.concat([ended, _absent(table, rows, order, now)])
    action = action_column(dtypes)
    closing = ended.with_columns(
        pl.lit(False).alias(safe(names.is_current)), pl.lit(UPDATE, pl.Int8).alias(action)
    )

    def source() -> Iterator[pl.DataFrame]:
        yield closing
        for batch in _opened(fresh, scd2):
            yield batch.with_columns(pl.lit(INSERT, pl.Int8).alias(action))

    merge = Merge(
        action, (INSERT, UPDATE), keys, (names.valid_to, names.is_current), within=names.is_current
    )
    return Change(dtypes, source, len(fresh) - changed, changed, len(ended) - changed, merge)


def _compared(
    table: pl.LazyFrame, rows: pl.DataFrame, dtypes: Dtypes, order: WriteOrder
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that are new or changed, and the key and start of each version that they end."""
    keys, names = order.merge_keys, order.scd2_columns
    ignored = {*keys, *names, order.effective_date}
    compared = order.compare_columns or [name for name in dtypes if name not in ignored]
    old = old_names([*keys, *compared, names.valid_from], rows.columns)
    found = pl.col(old[keys[0]]).is_not_null()
    fresh = (
        beside(rows.lazy(), table.filter(column(names.is_current)), keys, old)
        .filter(~found | differs(compared, old))
        .select(*rows.columns, old[keys[0]], old[names.valid_from])
        .collect()
    )
    began = pl.col(old[names.valid_from]).alias(safe(names.valid_from))
    return fresh.select(rows.columns), fresh.filter(found).select(*map(column, keys), began)


def _after_history(
    table: pl.LazyFrame, fresh: pl.DataFrame, ended: pl.DataFrame, order: WriteOrder
) -> pl.DataFrame:
    """A version starts after its key's last one started, and not before that one ended."""
    keys, names = order.merge_keys, order.scd2_columns
    on, start = [safe(key) for key in keys], column(names.valid_from)
    earliest = old_names([names.valid_from], fresh.columns)[names.valid_from]
    bounds = ended.select(*on, (start + _TICK).alias(earliest))
    # Only a key with no current version needs another look at the table.
    if len(others := fresh.select(on).join(ended, on, how="anti")):
        past = table.join(others.lazy(), on, how="semi").group_by(on)
        latest = pl.max_horizontal(start + _TICK, column(names.valid_to)).max().alias(earliest)
        bounds = pl.concat([bounds, past.agg(latest).collect()])
    fresh = fresh.join(bounds, on, how="left")
    if order.effective_date and len(early := fresh.filter(start < pl.col(earliest))):
        raise HeadraceError(
            f'the effective date "{order.effective_date}" is not later than that of the version '
            f"in the table for {shown(early, keys)}",
            "History only grows forwards. Load older rows first, or give these a later date.",
        )
    # The clock may have been set back.
    return fresh.with_columns(pl.max_horizontal(start, earliest)).drop(earliest)


def _absent(
    table: pl.LazyFrame, rows: pl.DataFrame, order: WriteOrder, now: pl.Expr
) -> pl.DataFrame:
    """The current keys that a full snapshot lacks. They end at its latest effective date."""
    on, names = [safe(key) for key in order.merge_keys], order.scd2_columns
    began, latest = column(names.valid_from), pl.lit(rows[safe(names.valid_from)].max(), _MOMENT)
    end = pl.when(began < latest).then(latest).otherwise(pl.max_horizontal(now, began + _TICK))
    return (
        table.filter(column(names.is_current))
        .join(rows.lazy().select(on), on, how="anti")
        .select(*on, end.alias(safe(names.valid_to)))
        .collect()
    )


def _opened(rows: pl.DataFrame, scd2: Scd2) -> Iterator[pl.DataFrame]:
    keys, names = scd2
    for batch in rows.iter_slices(_BATCH_ROWS):
        yield batch.with_columns(
            surrogate_keys(batch, [*keys, names.valid_from]).alias(safe(names.surrogate_key)),
            pl.lit(True).alias(safe(names.is_current)),
        )


def surrogate_keys(rows: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    """SHA-256 of each value's length in bytes, a colon and its text. This can never change."""
    texts = [_text(rows[safe(name)]) for name in names]
    whole = pl.select(
        pl.concat_str(part for t in texts for part in (t.str.len_bytes(), pl.lit(":"), t))
    )
    digests = [sha256(text).digest() for text in whole.to_series().cast(pl.Binary).to_list()]
    return pl.Series(digests, dtype=pl.Binary).bin.encode("hex")


def _text(values: pl.Series) -> pl.Series:
    if values.dtype != pl.Datetime:
        return values.cast(pl.String)
    # Formatting is slow, and most often every row starts at the same moment.
    moments = values.unique()
    return values.replace_strict(moments, moments.dt.to_string("%Y-%m-%dT%H:%M:%S%.6fZ"))
