from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import PrivateAttr

from headrace.errors import unknown
from headrace.formats import Format, format_of
from headrace.formats.csv import CsvOptions, open_csv
from headrace.formats.parquet import open_parquet
from headrace.formats.paths import matching_files
from headrace.nodes.node import Listing, Node
from headrace.nodes.settings import Character, Column, FilePath, setting
from headrace.nodes.wording import FORMAT_LABELS, file_name
from headrace.plan.relations import Relation, Scan
from headrace.plan.stacking import stack
from headrace.plan.types import NULL, Type
from headrace.plan.widening import wider

_csv = partial(setting, advanced=True, when={"format": [None, "csv"]})


class ReadFile(Node):
    """Read a CSV or Parquet file, or all that match a pattern, stacked by column name."""

    listing: ClassVar = Listing(
        "Read file",
        "open, import, load, get data, from text, from folder, csv, tsv, parquet, source",
        1,
    )

    path: FilePath = setting(
        "File",
        "Relative to the flow. A name such as `sales/*.csv` reads many; `?` and `**` match too",
    )
    format: Format | None = setting(
        "Format", "By default, what the file's name says", None, advanced=True, labels=FORMAT_LABELS
    )
    infer_types: bool = _csv("Detect types", "If off, every column is text", True)
    text_columns: list[Column] = _csv(
        "Columns to read as text", "Such as codes that look like numbers", []
    )
    separator: Character | None = _csv(
        "Separator", "What stands between cells; detected by default", None
    )
    quote: Literal['"', "'", ""] = _csv(
        "Quotes",
        "What stands around a cell that holds the separator",
        '"',
        labels={'"': "Double", "'": "Single", "": "None"},
    )
    encoding: str | None = _csv("Encoding", "UTF-8, UTF-16 and cp1252 are detected", None)
    skip_rows: int | None = _csv(
        "Lines above the header", "Such as a title; detected by default", None, ge=0, le=10**6
    )
    skip_footer: int = _csv("Rows to skip at the end", "Such as a grand total", 0, ge=0)
    has_header: bool = _csv(
        "First row has the names", "If off, the columns are `column_1` and so on", True
    )
    decimal_mark: Literal[".", ","] | None = _csv(
        "Decimal mark", "Detected by default", None, labels={".": "Point (1.5)", ",": "Comma (1,5)"}
    )
    date_order: Literal["day_first", "month_first"] | None = _csv(
        "Date order",
        "How to read 01/02/2026",
        None,
        labels={"day_first": "Day first", "month_first": "Month first"},
    )
    null_values: list[str] = _csv("Texts that mean empty", "Such as NA", [])

    _detected: dict[str, Any] = PrivateAttr(default_factory=dict)

    def summary(self) -> str:
        return file_name(self.path)

    def detected(self) -> dict[str, Any]:
        return {
            name: value for name, value in self._detected.items() if getattr(self, name) is None
        }

    def plan(self) -> Relation:
        files = matching_files(self.path, self.context.folder)
        settings = {field.name: getattr(self, field.name) for field in fields(CsvOptions)}
        settings |= {name: tuple(settings[name]) for name in ("null_values", "text_columns")}
        options = CsvOptions(**settings)
        tables = [self._open(file, options) for file in files]
        if clashing := _clashing(tables):
            # As within one file, a column with a value of another type is text.
            options = replace(options, text_columns=(*options.text_columns, *clashing))
            tables = [self._open(file, options) for file in files]
        table = stack(tables, [str(file) for file in files])
        for name in self.text_columns:
            if name not in table.schema:
                raise unknown("column", name, table.schema)
        return table

    def _open(self, file: Path, options: CsvOptions) -> Relation:
        if (self.format or format_of(file)) == "parquet":
            self._detected = self._detected or {"format": "parquet"}
            return Scan(open_parquet(file))
        source = open_csv(file, options, self.context.cache, self.context.warn)
        self._detected = self._detected or {"format": "csv", **source.detected}
        return Scan(source)


def _clashing(tables: list[Relation]) -> list[str]:
    shared: dict[str, Type | None] = {}
    for table in tables:
        for name, type in table.schema.items():
            so_far = shared.get(name, NULL)
            shared[name] = so_far and wider(so_far, type)
    return [name for name, type in shared.items() if type is None]
