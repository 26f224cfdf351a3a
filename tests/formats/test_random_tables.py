"""Whatever a spreadsheet would save reads back cell for cell, by the quick way or the slow."""

import csv
import random
from pathlib import Path

import pytest

import headrace as hr

PIECES = ["a", "é", "1", " ", '"', ",", ";", "\t", "\n", "\r\n", "\\", "#", "京", "\ufeff", "'"]


@pytest.mark.filterwarnings("ignore::headrace.HeadraceWarning")
@pytest.mark.parametrize("seed", range(60))
def test_cells_come_back_as_they_were_written(seed):
    chance = random.Random(seed)
    pieces, width = chance.sample(PIECES, chance.randint(2, 6)), chance.randint(1, 4)
    cells = lambda: ["".join(chance.choices(pieces, k=chance.randint(0, 3))) for _ in range(width)]  # noqa: E731
    rows = [[f"r{n}", *cells()] for n in range(chance.choice([1, 5, 150]))]
    separator = chance.choice(",;\t|")
    with Path("a.csv").open("w", encoding=chance.choice(["utf-8", "utf-16"]), newline="") as file:
        quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(
            ["abcde"[: width + 1], *rows]
        )
    table = hr.read_file("a.csv", separator=separator, infer_types=False).collect()
    assert table.rows() == [tuple(cell or None for cell in row) for row in rows]
