"""Groups of similar texts, each around one spelling."""

from collections.abc import Collection

import numpy as np
import polars as pl

from headrace.engines.routines.scoring import BLOCK, Choices, Likeness, Places, Scores, folded

_PREFERENCES = {
    "commonest": -pl.col("count").cast(pl.Int64),
    "longest": -pl.col("key").str.len_chars().cast(pl.Int64),
    "first": pl.col("row"),
}


def run(
    table: pl.DataFrame, *, algorithm: str, threshold: float, ignored: Collection[str], prefer: str
) -> pl.DataFrame:
    """For each row: its group's spelling, the group's number, and its score against the first."""
    texts = table.to_series()
    rows = pl.DataFrame({"text": texts, "key": folded(texts, ignored)}).with_row_index("row")
    order = [_PREFERENCES[prefer], pl.col("row")]
    spellings = rows.drop_nulls().group_by("key", "text").agg(pl.min("row"), count=pl.len())
    keys = (
        spellings.sort(order)
        .group_by("key")
        .agg(pl.first("text"), pl.min("row"), pl.sum("count"))
        .sort(order)
    )
    leaders, scores = _leaders(keys["key"].to_list(), Likeness(algorithm, threshold))
    groups = keys.with_columns(spelling=keys["text"][leaders], score=scores).select(
        "key", "spelling", "score", group=pl.min("row").over("spelling").rank("dense")
    )
    found = rows.join(groups, "key", "left", maintain_order="left")
    return found.select(pl.coalesce("spelling", "text"), "group", "score")


def _leaders(texts: list[str], likeness: Likeness) -> tuple[Places, Scores]:
    """Each text in turn follows the leader before it that it is most like, or becomes one.

    So every text is like its own leader, and no chain of small steps joins unlike texts.
    """
    leaders, scores = np.arange(len(texts)), np.ones(len(texts))
    choices = Choices(likeness, [])
    chosen: list[int] = []
    for start in range(0, len(texts), BLOCK):
        block = texts[start : start + BLOCK]
        places, best = choices.best(block)
        within, known = likeness.among(block), len(chosen)
        for at in range(len(block)):
            if places[at] >= 0:
                leaders[start + at], scores[start + at] = chosen[places[at]], best[at]
            else:
                better = within[at] > best
                places[better], best[better] = len(chosen), within[at, better]
                chosen.append(start + at)
        choices.extend([texts[at] for at in chosen[known:]])
    return leaders, scores
