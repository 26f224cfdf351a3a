"""Giving each column the type that all of its values fit, and never guessing.

The first rows narrow down the possible readings. The whole file is then checked against the
best of them, and any value that does not fit narrows them further.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from headrace.formats.csv.readings import readings
from headrace.formats.csv.table import CsvOptions

_SAMPLE_ROWS = 100
_MISSING_MARKS = {"na", "n/a", "#n/a", "null", "none", "-", r"\n"}
_AMBIGUITIES = {
    "date_order": "could be day first or month first. Set date_order to day_first or month_first",
    "decimal_mark": 'could have a decimal mark or a thousands mark. Set decimal_mark to "." or ","',
}


@dataclass
class _Column:
    name: str
    possible: list[str]
    example: str = ""
    # A value such as NA that alone keeps the column from having a type.
    missing_mark: str = ""

    def narrow(self, texts: Iterable[str]) -> None:
        known = readings()
        for text in texts:
            if text.strip().lower() in _MISSING_MARKS:
                self.missing_mark = text
            elif self.possible:
                self.example = self.example or text
                self.possible = [name for name in self.possible if known[name].admits(text)]

    @property
    def contenders(self) -> list[str]:
        """The best reading, and the best that stands for the opposite setting."""
        known = readings()
        if not self.possible or not (choice := known[self.possible[0]].choice):
            return self.possible[:1]
        rivals = (name for name in self.possible if known[name].choice not in (None, choice))
        return [self.possible[0], *list(rivals)[:1]]


def infer(
    cells: pl.LazyFrame,
    names: Mapping[str, str],
    options: CsvOptions,
    separator: str,
    notes: list[str],
) -> tuple[dict[str, str | None], bool]:
    """Each column's reading, or None for text; and whether the file has blank rows.

    `names` has the user's name for each column of `cells` that is to be given a type.
    """
    allowed = [
        name
        for name, reading in readings().items()
        if not reading.choice or getattr(options, reading.choice[0]) in (None, reading.choice[1])
    ]
    columns = {key: _Column(name, allowed) for key, name in names.items()}
    sample = cells.head(_SAMPLE_ROWS).collect()
    for key, column in columns.items():
        column.narrow(dict.fromkeys(sample[key].drop_nulls()))
    has_blank_rows = _check_whole_file(cells, columns)
    marks = {
        readings()[column.possible[0]].choice
        for column in columns.values()
        if len(column.contenders) == 1
    }
    proven = [mark for mark in ".," if ("decimal_mark", mark) in marks]
    # A file with commas between its fields has points in its numbers; semicolons prove nothing.
    mark = proven[0] if len(proven) == 1 else "." if separator == "," and not proven else None
    chosen = {key: _settle(c, options, mark, separator, notes) for key, c in columns.items()}
    return chosen, has_blank_rows


def is_blank() -> pl.Expr:
    return pl.all_horizontal(
        pl.exclude("0").is_null(), pl.col("0").str.strip_chars().fill_null("") == ""
    )


def _check_whole_file(cells: pl.LazyFrame, columns: Mapping[str, _Column]) -> bool:
    confirmed: set[tuple[str, str]] = set()
    has_blank_rows = None
    while True:
        open_ = [
            (k, n) for k, c in columns.items() for n in c.contenders if (k, n) not in confirmed
        ]
        if not open_ and has_blank_rows is not None:
            return bool(has_blank_rows)
        # Reading every column also brings out lines with too many fields.
        misfits = (
            readings()[name].misfits(key).first().alias(f"{key} {name}") for key, name in open_
        )
        has_blank_rows, *found = (
            cells.select(is_blank().any().alias("blank"), *misfits).collect().row(0)
        )
        for (key, name), misfit in zip(open_, found, strict=True):
            column = columns[key]
            if misfit is None:
                confirmed.add((key, name))
            elif misfit.strip().lower() in _MISSING_MARKS:
                column.missing_mark = misfit
                confirmed.add((key, name))
            else:
                column.possible = [other for other in column.possible if other != name]
                column.narrow([misfit])


def _settle(
    column: _Column, options: CsvOptions, mark: str | None, separator: str, notes: list[str]
) -> str | None:
    known, contenders = readings(), column.contenders
    if column.missing_mark and contenders not in ([], ["empty"]):
        notes.append(
            f'column "{column.name}" is text, because it holds "{column.missing_mark}"\n'
            "  If that stands for a missing value, list it in null_values."
        )
    if column.missing_mark or not contenders:
        return None
    best = known[contenders[0]]
    if not best.choice or getattr(options, best.choice[0]):
        return contenders[0]
    if best.choice[0] == "decimal_mark":
        if not set(column.example) & set(".,") and best.type == known[contenders[-1]].type:
            return contenders[0]
        mark = mark or ("." if best.native and separator != ";" else None)
        contenders = [
            n for n in contenders if known[n].choice == ("decimal_mark", mark)
        ] or contenders
    if len(contenders) == 1 and not best.needs_pin:
        return contenders[0]
    notes.append(
        f'column "{column.name}" stays text: "{column.example}" {_AMBIGUITIES[best.choice[0]]}.'
    )
    return None
