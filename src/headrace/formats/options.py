"""The settings by which a file is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from headrace.plan.types import Type


@dataclass(frozen=True)
class Options:
    """What the user has pinned. None is to be detected."""

    encoding: str | None = None
    separator: str | None = None
    quote: str = '"'
    range: str | None = None
    record_path: str | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    has_header: bool = True
    header_rows: int | None = None
    infer_types: bool = True
    types: Mapping[str, Type] = field(default_factory=dict)
    decimal_mark: Literal[".", ","] | None = None
    date_order: Literal["day_first", "month_first"] | None = None
    null_values: tuple[str, ...] = ()
    rejects: bool = False
