"""A tab of a workbook as the destination of an output."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import polars as pl

from headrace.errors import HeadraceError, listed, shortened
from headrace.formats.atomic import replacing
from headrace.formats.sink import WriteMode, check_absent, check_writable, has_content, turn
from headrace.formats.writers.excel.package import understanding
from headrace.formats.writers.excel.tab import Tab, check_columns
from headrace.formats.writers.excel.workbook import Workbook, open_workbook
from headrace.plan.protocols import Finishing, Sink
from headrace.plan.schema import Schema

DEFAULT_TAB = "Sheet1"
_MAX_NAME = 31
_NOT_IN_A_NAME = r"[\[\]:*?/\\\x00-\x1f\ufffe\uffff]|^'|'$|_x[0-9A-Fa-f]{4}_"


@dataclass
class _Draft:
    """The next version of a workbook, with every tab that one run writes."""

    workbook: Workbook
    file: BinaryIO
    spools: ExitStack
    tabs: list[Tab] = field(default_factory=list)


# A stage that is entered inside another of the same workbook joins its draft, and its lock.
_drafts: ContextVar[tuple[tuple[str, _Draft], ...]] = ContextVar("drafts", default=())


@dataclass(frozen=True)
class WorkbookSink:
    path: Path
    tab: str
    mode: WriteMode
    # None while the columns are not known; only the path and the name are checked then.
    schema: Schema | None
    locks: Path

    def __post_init__(self) -> None:
        _check_name(self.tab)
        check_writable(self.path)
        check_absent(self.path, self.mode, "update")
        if self.mode == "append":
            raise HeadraceError(
                "rows cannot be appended to a workbook",
                "Set write_mode to update to replace one tab and keep the others. To add rows, "
                "read the tab and union it with them first.",
            )
        suffix = self.path.suffix.lower()
        if suffix in (".xls", ".xlsb", ".ods") or (suffix == ".xlsm" and not self._updates):
            can = "updated, but not made" if suffix == ".xlsm" else "read, but not written"
            raise HeadraceError(
                f"{suffix} files can be {can}",
                f"Name it {self.path.stem}.xlsx, which Excel and LibreOffice both open.",
            )

    @property
    def target(self) -> str:
        return str(self.path.resolve())

    @property
    def _updates(self) -> bool:
        return self.mode == "update" and has_content(self.path)

    def check(self) -> list[str]:
        """Refuses what can be known not to work, and warns of what would be lost."""
        if self.schema is None:
            return []
        warnings = list(check_columns(self.schema))
        if self._updates:
            with open_workbook(self.path) as workbook, understanding(self.path):
                warnings += workbook.effects(self.tab, list(self.schema)).warnings()
        return warnings

    def overwritten_tabs(self) -> Iterator[str]:
        """The warning that the file has other tabs, if it has."""
        with suppress(HeadraceError, OSError), open_workbook(self.path) as workbook:
            others = (f'"{tab}"' for tab in workbook.tabs if tab.casefold() != self.tab.casefold())
            if tabs := listed(others):
                yield (
                    f"the whole of {self.path.name} is replaced, and it has other tabs: {tabs}"
                    "\n  Set write_mode to update to keep them."
                )

    def check_beside(self, other: Sink, node: str) -> None:
        if not isinstance(other, WorkbookSink) or {self.mode, other.mode} != {"update"}:
            raise HeadraceError(
                f'node "{node}" writes {self.target} too',
                "To fill several tabs, give each node its own sheet, and write_mode update.",
            )
        if self.tab.casefold() == other.tab.casefold():
            raise HeadraceError(
                f'node "{node}" writes the tab "{other.tab}" of {self.target} too',
                "Give each node its own sheet, or union their rows.",
            )

    @contextmanager
    def stage(self) -> Iterator[Finishing]:
        def finish() -> list[str]:
            try:
                warnings = tab.complete()
                with understanding(self.path):
                    warnings += draft.workbook.effects(tab.name, tab.names).outgrown(tab.height)
                    if all(each.is_complete for each in draft.tabs):
                        draft.workbook.save(draft.tabs, draft.file)
            except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
                raise HeadraceError(f"cannot write {self.path}: {error}") from error
            return warnings

        assert self.schema is not None
        with self._draft() as draft:
            spool = draft.spools.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            draft.tabs.append(tab := Tab(self.tab, self.schema, draft.workbook.calendar, spool))
            yield Finishing(tab.write, finish)
            if not tab.is_complete:
                finish()

    @contextmanager
    def _draft(self) -> Iterator[_Draft]:
        if draft := dict(_drafts.get()).get(self.target):
            yield draft
            return
        with (
            turn(self.path, self.locks),
            replacing(self.path, if_unchanged=self.mode != "overwrite") as file,
            open_workbook(self.path, blank_with=None if self._updates else self.tab) as workbook,
            ExitStack() as spools,
        ):
            check_absent(self.path, self.mode, "update")
            draft = _Draft(workbook, file, spools)
            token = _drafts.set((*_drafts.get(), (self.target, draft)))
            try:
                yield draft
            finally:
                _drafts.reset(token)


def _check_name(tab: str) -> None:
    if not tab.strip():
        fault = "it is empty"
    elif len(tab.encode("utf-16-le")) > 2 * _MAX_NAME:
        fault = f"Excel allows {_MAX_NAME} characters"
    elif found := re.search(_NOT_IN_A_NAME, tab):
        fault = f"Excel does not allow {found[0]!r} there"
    elif tab.casefold() == "history":
        fault = "Excel keeps that name for itself"
    else:
        return
    raise HeadraceError(f'"{shortened(tab)}" cannot be the name of a tab: {fault}', about=tab)
