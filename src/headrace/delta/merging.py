"""The write modes that go by keys. Polars works out what changes, so a merge gets only that."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from headrace.delta.changes import KIND, KINDS, VERSION
from headrace.delta.columns import Dtypes, fitted, is_exact, quoted
from headrace.delta.committing import DELETE, INSERT, UPDATE, Change, Merge, action_column
from headrace.delta.keys import check_present, check_unique, shown
from headrace.delta.orders import WriteOrder
from headrace.delta.snapshot import Snapshot
from headrace.engines.frames import safe
from headrace.engines.polars.expressions import column
from headrace.errors import HeadraceError, unknown
from headrace.plan.schema import unused

_GONE = ["delete", "update_preimage"]


def merged(
    snapshot: Snapshot | None, rows: pl.DataFrame, dtypes: Dtypes, order: WriteOrder
) -> Change:
    keys = order.merge_keys
    if order.mode == "apply_changes":
        return _applied(snapshot, rows, dtypes, keys)
    given = fitted(rows, {key: dtypes[key] for key in keys} if order.mode == "delete" else dtypes)
    check_present(given, keys)
    check_unique(given, keys)
    deletes = pl.lit(order.mode == "delete")
    return change_of(snapshot, given, dtypes, keys, deletes, inserts=order.mode == "upsert")


def _applied(
    snapshot: Snapshot | None, rows: pl.DataFrame, dtypes: Dtypes, keys: Sequence[str]
) -> Change:
    for kind in rows[KIND].unique(maintain_order=True):
        if kind not in KINDS:
            raise unknown(KIND, str(kind or "null"), KINDS)
    # A pre-image removes its key, unless the post-image puts it back: the update may have changed
    # the key, or a filter may have let only the old row through.
    gone, place = unused("gone", dtypes), unused("place", dtypes)
    given = fitted(rows, dtypes).with_columns(rows[KIND].is_in(_GONE).alias(gone))
    check_present(given, keys)
    on, warnings = [safe(key) for key in keys], []
    if VERSION in rows.columns:
        check_present(rows, [VERSION])
        given = given.with_columns(rows[VERSION].alias(place))
        given = given.sort(place, ~pl.col(gone), maintain_order=True)
        last = given.filter(~pl.col(gone), pl.col(place) == pl.col(place).max().over(on))
        if len(twice := last.filter(~pl.struct(on).is_first_distinct())):
            warnings.append(
                f"one commit gave several rows the same {quoted(keys)}, of which only the last "
                f"is kept: {shown(twice.unique(on, maintain_order=True), keys)}"
            )
    given = given.unique(on, keep="last", maintain_order=True)
    return replace(change_of(snapshot, given, dtypes, keys, pl.col(gone)), warnings=warnings)


def change_of(
    snapshot: Snapshot | None,
    rows: pl.DataFrame,
    dtypes: Dtypes,
    keys: Sequence[str],
    deletes: pl.Expr,
    *,
    inserts: bool = True,
) -> Change:
    """What rows with a key each do to a table. Those that pass `deletes` remove their match."""
    action = action_column(dtypes)
    if not snapshot:
        new = rows.filter(~deletes)
        return Change(dtypes, lambda: [new], len(new))
    values = [name for name in dtypes if safe(name) in rows.schema and name not in keys]
    old = old_names([*keys, *values], rows.columns)
    found = pl.col(old[keys[0]]).is_not_null()
    verdict = (
        pl.when(~found)
        .then(pl.when(~deletes & inserts).then(INSERT))
        .when(deletes)
        .then(DELETE)
        .when(differs(values, old))
        .then(UPDATE)
    )
    changed = (
        beside(rows.lazy(), near(snapshot, rows, dtypes, keys), keys, old)
        .with_columns(verdict.cast(pl.Int8).alias(action))
        .drop_nulls(action)
        .collect()
    )
    # A merge pays for each column that it sets, in every row of the files that it rewrites.
    updated = changed.filter(pl.col(action) == UPDATE)
    touched = tuple(n for n in values if updated[safe(n)].ne_missing(updated[old[n]]).any())
    changed = changed.select(*rows.columns, action)
    counts = [int((changed[action] == kind).sum()) for kind in (INSERT, UPDATE, DELETE)]
    # A key that the table has twice has matched twice.
    source = (
        changed.unique([safe(key) for key in keys], maintain_order=True)
        if any(counts[1:])
        else changed
    )
    merge = Merge(action, set(changed[action].unique()), tuple(keys), touched)
    return Change(dtypes, lambda: [source], counts[INSERT], counts[UPDATE], counts[DELETE], merge)


def widened(snapshot: Snapshot, dtypes: Dtypes) -> pl.LazyFrame:
    """The table's rows, null in the columns that it is about to gain."""
    new = (pl.lit(None, t).alias(safe(n)) for n, t in dtypes.items() if n not in snapshot.dtypes)
    return snapshot.scan().with_columns(new)


def near(
    snapshot: Snapshot, rows: pl.DataFrame, dtypes: Dtypes, keys: Sequence[str]
) -> pl.LazyFrame:
    """The table's rows that these keys may match: other files are not read, nor other rows held."""
    table = widened(snapshot, dtypes)
    for key in keys:
        values = rows[safe(key)]
        if is_exact(values.dtype):
            least, most = (pl.lit(end, values.dtype) for end in (values.min(), values.max()))
            table = table.filter(column(key).is_between(least, most))
            if len(rows) < snapshot.rows // 4:
                table = table.filter(column(key).is_in(values.implode()))
    return table


def old_names(names: Iterable[str], taken: Sequence[str]) -> dict[str, str]:
    """Names for the table's values, for when they stand beside the incoming ones."""
    return {name: unused(f"old{at}_", taken) for at, name in enumerate(names)}


def beside(
    rows: pl.LazyFrame, table: pl.LazyFrame, keys: Sequence[str], old: dict[str, str]
) -> pl.LazyFrame:
    return rows.join(
        table.select(column(name).alias(alias) for name, alias in old.items()),
        left_on=[safe(key) for key in keys],
        right_on=[old[key] for key in keys],
        how="left",
        coalesce=False,
    )


def differs(names: Iterable[str], old: dict[str, str]) -> pl.Expr:
    """Null equals null here, and NaN equals NaN."""
    return pl.any_horizontal(False, *(column(n).ne_missing(pl.col(old[n])) for n in names))


def edited(
    snapshot: Snapshot,
    dtypes: Dtypes,
    keys: Sequence[str],
    upserts: Sequence[pl.DataFrame],
    deletes: pl.DataFrame,
) -> Change:
    """Each frame of `upserts` sets only the columns that it has."""
    on, key_types = [safe(key) for key in keys], {key: dtypes[key] for key in keys}
    table = widened(snapshot, dtypes)
    present = table.select(on).collect()
    check_present(present, keys)
    check_unique(present, keys, "the table")
    frames = [fitted(frame, dtypes) for frame in upserts]
    gone = fitted(deletes, key_types) if len(deletes) else present.clear()
    for frame in (*frames, gone):
        check_present(frame, keys)
        check_unique(frame, keys)
    touched = pl.concat([present.clear(), *(frame.select(on) for frame in frames)]).unique()
    if len(both := touched.join(gone, on, how="semi")):
        raise HeadraceError(f"these rows are both changed and deleted: {shown(both, keys)}")
    rows = touched.join(table.join(touched.lazy(), on, how="semi").collect(), on, how="left")
    for frame in frames:
        rows = rows.update(frame, on, include_nulls=True)
    flag = unused("gone", dtypes)
    rows = pl.concat([rows, gone.with_columns(pl.lit(True).alias(flag))], how="diagonal")
    return change_of(snapshot, rows, dtypes, keys, pl.col(flag).is_not_null())
