from dataclasses import fields, replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from headrace.errors import unknown
from headrace.formats import Format, format_of
from headrace.formats.csv import CsvOptions, open_csv
from headrace.formats.parquet import open_parquet
from headrace.formats.paths import matching_files
from headrace.nodes.node import Node
from headrace.nodes.settings import Character
from headrace.plan.relations import Relation, Scan
from headrace.plan.stacking import stack
from headrace.plan.types import NULL, Type
from headrace.plan.widening import wider


class ReadFile(Node):
    """Read a CSV or Parquet file, or all that match a pattern, stacked by column name."""

    path: str = Field(description="The file, relative to the flow; `*`, `?` and `**` match many")
    format: Format | None = Field(None, description="By default, what the file's name says")
    infer_types: bool = Field(True, description="CSV: off reads every column as text")
    text_columns: list[str] = Field([], description="CSV: columns to read as text")
    separator: Character | None = Field(None, description="CSV: detected by default")
    quote: Literal['"', "'", ""] = Field('"', description="CSV: empty if values are never quoted")
    encoding: str | None = Field(None, description="CSV: UTF-8, UTF-16 and cp1252 are detected")
    skip_rows: int | None = Field(None, ge=0, le=10**6, description="CSV: lines above the header")
    skip_footer: int = Field(0, ge=0, description="CSV: rows to leave out at the end")
    has_header: bool = Field(True, description="CSV: off names the columns `column_1` and so on")
    decimal_mark: Literal[".", ","] | None = Field(None, description="CSV: detected by default")
    date_order: Literal["day_first", "month_first"] | None = Field(
        None, description="CSV: how to read 01/02/2026"
    )
    null_values: list[str] = Field([], description="CSV: texts that mean no value, such as NA")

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
            return Scan(open_parquet(file))
        return Scan(open_csv(file, options, self.context.cache, self.context.warn))


def _clashing(tables: list[Relation]) -> list[str]:
    shared: dict[str, Type | None] = {}
    for table in tables:
        for name, type in table.schema.items():
            so_far = shared.get(name, NULL)
            shared[name] = so_far and wider(so_far, type)
    return [name for name, type in shared.items() if type is None]
