"""Reading and writing files, one module a format."""

from pathlib import Path
from typing import Literal

from headrace.errors import HeadraceError

Format = Literal["csv", "parquet"]

_SUFFIXES: dict[str, Format] = dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".psv"), "csv")
_SUFFIXES |= dict.fromkeys((".parquet", ".pq"), "parquet")


def format_of(path: Path) -> Format:
    if format := _SUFFIXES.get(path.suffix.lower()):
        return format
    raise HeadraceError(
        f"cannot tell the format of {path.name} from its name",
        "CSV and Parquet are supported. If it is one of them, set format to csv or parquet.",
    )
