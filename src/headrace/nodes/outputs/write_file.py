from pathlib import Path
from typing import ClassVar

from headrace.errors import HeadraceError
from headrace.formats import Format, format_of
from headrace.formats.paths import located
from headrace.formats.sink import FileSink, WriteMode, Writer
from headrace.formats.writers.csv import CsvWriter
from headrace.formats.writers.parquet import ParquetWriter
from headrace.nodes.node import Listing, Output
from headrace.nodes.settings import Character, SavePath, setting
from headrace.nodes.wording import FORMAT_LABELS, file_name, phrase
from headrace.plan.protocols import Sink
from headrace.plan.schema import Schema

_CSV = {"format": [None, "csv"]}
_SEPARATORS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}


class WriteFile(Output):
    """Write a CSV or Parquet file. It appears whole when the run has succeeded, or not at all."""

    listing: ClassVar = Listing(
        "Write file", "save as, export, output, close and load, report, csv, parquet", 1
    )

    path: SavePath = setting("File", "Such as `report.csv`; missing folders are made")
    format: Format | None = setting(
        "Format", "By default, what the file's name says", None, advanced=True, labels=FORMAT_LABELS
    )
    write_mode: WriteMode = setting(
        "If the file exists",
        "What to do with one that is there already",
        "overwrite",
        labels={
            "overwrite": "Replace it",
            "append": "Add to it",
            "create": "Only create",
            "error": "Stop",
        },
    )
    separator: Character | None = setting(
        "Separator", "By default a comma, or a tab for `.tsv`", None, advanced=True, when=_CSV
    )
    for_spreadsheet: bool = setting(
        "For a spreadsheet",
        "Mark it as UTF-8, and put `'` before text that looks like a formula",
        False,
        when=_CSV,
    )

    def summary(self) -> str:
        return (
            phrase("add to", [file_name(self.path)])
            if self.write_mode == "append"
            else file_name(self.path)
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
