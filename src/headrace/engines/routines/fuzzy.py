"""The pairs of rows of two tables whose texts are alike."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import polars as pl

from headrace.engines.routines.scoring import BLOCK, Choices, Likeness, folded
from headrace.errors import HeadraceError

MAX_PAIRS = 10_000_000


class _Side:
    """A table's distinct rows of text, in the order in which they first come."""

    def __init__(self, table: pl.DataFrame, ignored: Collection[str]) -> None:
        texts = pl.DataFrame([folded(column, ignored) for column in table])
        numbered = texts.with_row_index("row", 1).drop_nulls()
        groups = numbered.group_by(texts.columns, maintain_order=True).agg("row")
        self.rows = groups["row"]
        self.counts = self.rows.list.len().cast(pl.Int64)
        self.columns = [groups[name] for name in texts.columns]
        self.texts = [np.array(column.to_list(), dtype=object) for column in self.columns]


def run(
    left: pl.DataFrame,
    right: pl.DataFrame,
    *,
    measures: Sequence[tuple[str, float]],
    ignored: Collection[str],
    best: bool,
) -> pl.DataFrame:
    """A left and a right row number, and a score for each column. They are in the order of the
    left rows, then from the best match down, then in the order of the right rows."""
    a, b = _Side(left, ignored), _Side(right, ignored)
    scores = [f"score{at}" for at in range(len(measures))]
    schema = {"left": pl.Int64, "right": pl.Int64} | dict.fromkeys(scores, pl.Float64)
    total = pl.sum_horizontal(scores).round(9)
    parts, count = [pl.DataFrame(schema=schema)], 0
    for found in _search(a, b, [Likeness(*measure) for measure in measures], best):
        part = pl.DataFrame(found, schema, orient="col")
        if best:
            part = part.filter(total == total.max().over("left")).unique("left", keep="first")
        else:
            count += int((a.counts[part["left"]] * b.counts[part["right"]]).sum())
        if count > MAX_PAIRS:
            raise HeadraceError(
                f"more than {MAX_PAIRS:,} pairs of rows match",
                "Raise a threshold, keep only the best match, or remove repeated rows first.",
            )
        parts.append(part)
        if best and len(parts) > 100:
            parts = [_best(pl.concat(parts), total)]
    pairs = _best(pl.concat(parts), total) if best else pl.concat(parts)
    rights = b.rows.list.head(1) if best else b.rows
    rows = pairs.with_columns(left=a.rows[pairs["left"]], right=rights[pairs["right"]])
    rows = rows.explode("left").explode("right")
    return rows.sort("left", -total, "right")


def _best(pairs: pl.DataFrame, total: pl.Expr) -> pl.DataFrame:
    return pairs.sort(-total, "right").unique("left", keep="first")


def _search(
    a: _Side, b: _Side, likenesses: list[Likeness], best: bool
) -> Iterator[list[np.ndarray]]:
    """Places in `a` and `b` that match in every column, with their scores. For one place in `a`,
    those in `b` come in order."""
    # Only one column is searched: the one that is likely to leave the fewest pairs to the others.
    lead = max(
        range(len(likenesses)),
        key=lambda at: b.columns[at].n_unique() ** likenesses[at].threshold,
    )
    choices = Choices(likenesses[lead], b.texts[lead].tolist())
    # RapidFuzz is faster with queries of one length.
    by_length = a.columns[lead].str.len_chars().arg_sort().cast(pl.Int64).to_numpy()
    for start in range(0, len(by_length), BLOCK):
        block = by_length[start : start + BLOCK]
        queries = a.texts[lead][block].tolist()
        if best and len(likenesses) == 1:
            places, scores = choices.best(queries)
            yield [block[places >= 0], places[places >= 0], scores[places >= 0]]
            continue
        for asked, chosen, scores in choices.matches(queries):
            lefts, rights, found = block[asked], chosen, {lead: scores}
            for at, likeness in enumerate(likenesses):
                if at != lead:
                    found[at] = likeness.pairwise(a.texts[at][lefts], b.texts[at][rights])
                    kept = found[at] >= 0
                    lefts, rights = lefts[kept], rights[kept]
                    found = {column: values[kept] for column, values in found.items()}
            if len(lefts):
                yield [lefts, rights, *(found[at] for at in sorted(found))]
