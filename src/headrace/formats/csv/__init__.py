"""CSV and its kin. The whole file is looked at once, and what was found is remembered."""

from headrace.formats.csv.source import CsvSource, open_csv
from headrace.formats.csv.table import CsvOptions

__all__ = ["CsvOptions", "CsvSource", "open_csv"]
