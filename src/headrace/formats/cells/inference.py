"""Giving each column the type that all of its values fit, and never guessing.

The first rows narrow down the possible readings. The whole file is then checked against the
best of them, and any value that does not fit narrows them further.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import polars as pl

from headrace.formats.cells.readings import reading_named, readings, readings_of
from headrace.formats.options import Options
from headrace.plan.types import Type
from headrace.plan.values import SPACES

SAMPLE_ROWS = 100
# The time of Polars' streaming engine grows with the square of the number of checks.
_MOST_STREAMED = 2000
# A monthly or yearly series has few days, and these are the usual ones.
_REPORTING_DAYS = {1, 15, 28, 29, 30, 31}
_MISSING_MARKS = {
    "na", "n/a", "n.a.", "null", "none", "-", "--", "\u2013", "\u2014", r"\n", ".", "..", "...",
    ":", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!",
}  # fmt: skip


@dataclass
class Candidate:
    """A column, and the readings that its values have not ruled out."""

    name: str
    # The type that the user gave it.
    wanted: Type | None
    allowed: list[str]
    # Its first cells, with None for an empty one.
    sample: list[str | None]
    possible: list[str] = field(init=False)
    confirmed: set[str] = field(default_factory=set)
    example: str = ""
    # A value such as NA that alone keeps the column from having a type.
    missing_mark: str = ""
    # The value that ruled out the last reading.
    misfit: str = ""

    def __post_init__(self) -> None:
        self.possible = self.allowed
        self.narrow(self.texts)

    @property
    def texts(self) -> list[str]:
        return [text for text in self.sample if text and text.strip(SPACES)]

    def narrow(self, texts: Iterable[str]) -> None:
        for text in dict.fromkeys(texts):
            if self._excuses(text):
                self.missing_mark = text
            elif self.possible:
                # Only a value with a mark in it shows what is in doubt.
                self.example = max(self.example, text, key=lambda t: (_has_mark(t), bool(t)))
                self.possible = [n for n in self.possible if reading_named(n).admits(text)]
                self.misfit = "" if self.possible else text

    def _excuses(self, text: str) -> bool:
        return not self.wanted and is_missing_mark(text)

    def first_misfit(self, key: str, reading: str) -> pl.Expr:
        texts = pl.col(key).filter(reading_named(reading).misfits(key))
        if self.missing_mark:
            folded = texts.str.strip_chars(SPACES).str.to_lowercase()
            texts = texts.filter(~folded.is_in(list(_MISSING_MARKS)))
        return texts.first()

    def learn(self, reading: str, misfit: str | None) -> None:
        if misfit is None:
            self.confirmed.add(reading)
        elif self._excuses(misfit):
            self.missing_mark = misfit
        else:
            self.possible = [other for other in self.possible if other != reading]
            self.misfit = misfit
            self.narrow([misfit])

    @property
    def contenders(self) -> list[str]:
        return _with_rival(self.possible)

    def unfit_texts(self, key: str) -> pl.Expr:
        """The values that fit neither the reading that suits the first rows best, nor its rival."""
        texts = set(self.texts)
        ranked = sorted(
            self.allowed,
            key=lambda n: (-sum(map(reading_named(n).admits, texts)), reading_named(n).native),
        )
        best = reading_named(ranked[0])
        kin = [n for n in ranked if n.partition("|")[2].startswith("amount")]
        alike = [n for n in ranked if best.start and reading_named(n).start == best.start]
        tests = (reading_named(n).misfits(key) for n in {*_with_rival(ranked), *kin, *alike[-1:]})
        return pl.col(key).filter(pl.all_horizontal(tests)).unique().implode()

    def choose(self, options: Options, mark: str | None, doubts_points: bool) -> list[str]:
        """One reading, or two that nothing decides between, or none. `mark` is the file's, and
        `doubts_points` says that 1.234 may otherwise be a thousand."""
        contenders = self.contenders
        if self.missing_mark or not contenders:
            return []
        best = reading_named(contenders[0])
        if not best.choice or getattr(options, best.choice[0]):
            return contenders[:1]
        if best.choice[0] == "decimal_mark":
            if not _has_mark(self.example) and best.type == reading_named(contenders[-1]).type:
                return contenders[:1]
            own = ("decimal_mark", mark or ("." if best.native and not doubts_points else None))
            contenders = [n for n in contenders if reading_named(n).choice == own] or contenders
        if best.may_start_with_year and len(contenders) == 1 and not _ends_with_year(self.texts):
            return contenders * 2
        return contenders


def candidate(name: str, sample: list[str | None], options: Options) -> Candidate:
    wanted = options.types.get(name)
    allowed = [
        name
        for name, reading in (readings_of(wanted) if wanted else readings()).items()
        if not reading.choice or getattr(options, reading.choice[0]) in (None, reading.choice[1])
    ]
    return Candidate(name, wanted, allowed, sample)


def _ends_with_year(dates: list[str]) -> bool:
    """Whether dates such as 25/04/03 do: no day is that high, or days vary far more than years."""
    parts = [re.findall("[0-9]+", date) for date in dates]
    firsts, lasts = ({int(part[at]) for part in parts if part} for at in (0, 2))
    varies = len(firsts) > len(lasts) + 1 and not lasts <= _REPORTING_DAYS
    return varies or not lasts <= set(range(1, 32))


def _with_rival(names: list[str]) -> list[str]:
    """The best reading, and the best that stands for the opposite setting."""
    if not names or not (choice := reading_named(names[0]).choice):
        return names[:1]
    rivals = (name for name in names if reading_named(name).choice not in (None, choice))
    return [names[0], *list(rivals)[:1]]


def is_missing_mark(text: str) -> bool:
    return text.strip(SPACES).lower() in _MISSING_MARKS


def _has_mark(text: str) -> bool:
    return "." in text or "," in text


def check_all_rows(
    cells: pl.LazyFrame, columns: Mapping[str, Candidate], questions: list[pl.Expr]
) -> list[object]:
    """Narrows the columns down. The first pass over the rows also answers the questions."""
    answers: list[object] = []
    while True:
        open_ = [(k, n) for k, c in columns.items() for n in c.contenders if n not in c.confirmed]
        if not open_ and not questions:
            return answers
        checks = [*questions, *(columns[key].first_misfit(key, name) for key, name in open_)]
        row = (
            cells.select(check.alias(str(at)) for at, check in enumerate(checks))
            .collect(engine="streaming" if len(checks) <= _MOST_STREAMED else "in-memory")
            .row(0)
        )
        answers += row[: len(questions)]
        for (key, name), misfit in zip(open_, row[len(questions) :], strict=True):
            columns[key].learn(name, misfit)
        questions = []


def proven_mark(columns: Iterable[Candidate], presumed: str | None) -> str | None:
    """The decimal mark that the file's other columns show, or else the presumed one."""
    shown = {reading_named(c.possible[0]).choice for c in columns if len(c.contenders) == 1}
    proven = [mark for mark in ".," if ("decimal_mark", mark) in shown]
    return presumed if not proven else proven[0] if len(proven) == 1 else None
