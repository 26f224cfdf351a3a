from pathlib import Path

from pydantic import Field

from headrace.errors import HeadraceError
from headrace.formats import Format, format_of
from headrace.formats.csv import CsvWriter
from headrace.formats.parquet import ParquetWriter
from headrace.formats.paths import located
from headrace.formats.sink import FileSink, WriteMode, Writer
from headrace.nodes.node import Output
from headrace.nodes.settings import Character
from headrace.plan.protocols import Sink
from headrace.plan.schema import Schema

_SEPARATORS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}


class WriteFile(Output):
    """Write a CSV or Parquet file. It appears whole when the run has succeeded, or not at all."""

    path: str = Field(description="The file, relative to the flow; missing folders are made")
    format: Format | None = Field(None, description="By default, what the file's name says")
    write_mode: WriteMode = Field(
        "overwrite", description="`create` and `error` both refuse a file that exists"
    )
    separator: Character | None = Field(None, description="CSV: a comma, or a tab for `.tsv`")
    for_spreadsheet: bool = Field(
        False,
        description="CSV: mark it as UTF-8, and put `'` before text that looks like a formula",
    )

    def sink(self, schema: Schema | None) -> Sink:
        path = located(self.path, self.context.folder)
        locks = self.context.cache / "locks"
        return FileSink(path, self.write_mode, self._writer(path), schema, locks)

    def _writer(self, path: Path) -> Writer:
        if (self.format or format_of(path)) == "parquet":
            return ParquetWriter()
        separator = self.separator or _SEPARATORS.get(path.suffix.lower(), ",")
        if not separator.isascii() or separator == '"':
            raise HeadraceError(f"{separator} cannot be a separator", "Use one such as , ; or |.")
        return CsvWriter(separator, self.for_spreadsheet)
