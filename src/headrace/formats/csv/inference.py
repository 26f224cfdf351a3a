"""Giving each column the type that all of its values fit, and never guessing.

The first rows narrow down the possible readings. The whole file is then checked against the
best of them, and any value that does not fit narrows them further.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from headrace.formats.csv.readings import readings
from headrace.formats.csv.table import CsvOptions
from headrace.plan.values import SPACES

_SAMPLE_ROWS = 100
# The time of Polars' streaming engine grows with the square of the number of checks.
_MOST_STREAMED = 2000
_MISSING_MARKS = {"na", "n/a", "#n/a", "null", "none", "-", r"\n"}
_AMOUNT = "[0-9][0-9., ]*"
_SYMBOL = "[$€£¥₹%]"
_DRESSED_NUMBER = re.compile(
    rf"\({_SYMBOL}?{_AMOUNT}\)|{_AMOUNT}-|-?{_SYMBOL} ?-?{_AMOUNT}|-?{_AMOUNT}\s?{_SYMBOL}"
)
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt):?")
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
    # The value that ruled out the last reading.
    misfit: str = ""

    def narrow(self, texts: Iterable[str]) -> None:
        known = readings()
        for text in texts:
            if _is_missing_mark(text):
                self.missing_mark = text
            elif self.possible:
                # Only a value with a mark in it shows what is in doubt.
                self.example = max(self.example, text, key=lambda t: (_has_mark(t), bool(t)))
                self.possible = [name for name in self.possible if known[name].admits(text)]
                self.misfit = "" if self.possible else text

    def misfits(self, key: str, reading: str) -> pl.Expr:
        texts = readings()[reading].misfits(key)
        if not self.missing_mark:
            return texts
        is_mark = texts.str.strip_chars(SPACES).str.to_lowercase().is_in(list(_MISSING_MARKS))
        return texts.filter(~is_mark)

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
    sample = cells.head(_SAMPLE_ROWS).collect().to_dict(as_series=False)
    for key, column in columns.items():
        column.narrow(text for text in dict.fromkeys(sample[key]) if text is not None)
    has_blank_rows, last_label = _check_whole_file(cells, columns)
    if _TOTAL.fullmatch(last_label.strip()):
        notes.append(
            f'the last row starts with "{last_label}", and is read as data\n'
            f"  If it sums the other rows, set skip_footer to {options.skip_footer + 1}."
        )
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


def _is_missing_mark(text: str) -> bool:
    return text.strip(SPACES).lower() in _MISSING_MARKS


def _has_mark(text: str) -> bool:
    return "." in text or "," in text


def is_blank() -> pl.Expr:
    return pl.all_horizontal(
        pl.exclude("0").is_null(), pl.col("0").str.strip_chars().fill_null("") == ""
    )


def _check_whole_file(cells: pl.LazyFrame, columns: Mapping[str, _Column]) -> tuple[bool, str]:
    """Whether there are blank rows, and the last text of the first column."""
    confirmed: set[tuple[str, str]] = set()
    has_blank_rows = last_label = None
    while True:
        open_ = [
            (k, n) for k, c in columns.items() for n in c.contenders if (k, n) not in confirmed
        ]
        if not open_ and has_blank_rows is not None:
            return bool(has_blank_rows), last_label or ""
        # Reading every column also brings out lines with too many fields.
        misfits = (columns[k].misfits(k, n).first().alias(f"{k} {n}") for k, n in open_)
        overall = is_blank().any().alias("blank"), pl.col("0").drop_nulls().last()
        answers = cells.select(*overall, *misfits).collect(
            engine="streaming" if len(open_) <= _MOST_STREAMED else "in-memory"
        )
        has_blank_rows, last_label, *found = answers.row(0)
        for (key, name), misfit in zip(open_, found, strict=True):
            column = columns[key]
            if misfit is None:
                confirmed.add((key, name))
            elif _is_missing_mark(misfit):
                column.missing_mark = misfit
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
    if _DRESSED_NUMBER.fullmatch(column.misfit.strip()):
        notes.append(
            f'column "{column.name}" is text, because it holds "{column.misfit}"\n'
            "  Make it a number with replace() and to_float(), or list it in text_columns."
        )
    if column.missing_mark or not contenders:
        return None
    best = known[contenders[0]]
    if not best.choice or getattr(options, best.choice[0]):
        return contenders[0]
    if best.choice[0] == "decimal_mark":
        if not _has_mark(column.example) and best.type == known[contenders[-1]].type:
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
