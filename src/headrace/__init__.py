"""Headrace: data flows with one meaning on every engine."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from headrace.errors import HeadraceError, HeadraceWarning

if TYPE_CHECKING:
    from headrace.flow.problems import Problem
    from headrace.frame.catalog import (
        CatalogTable,
        catalog_table,
        catalog_tables,
        default_schema,
        read_catalog_table,
        register_table,
        sql,
        write_catalog_table,
    )
    from headrace.frame.expression import col, lit
    from headrace.frame.frame import Frame
    from headrace.frame.sources import from_dict, list_files, read_file, read_ipc_stream
    from headrace.runtime.flow import Flow, load_flow

__all__ = [
    "CatalogTable",
    "Flow",
    "Frame",
    "HeadraceError",
    "HeadraceWarning",
    "Problem",
    "catalog_table",
    "catalog_tables",
    "col",
    "default_schema",
    "from_dict",
    "list_files",
    "lit",
    "load_flow",
    "read_catalog_table",
    "read_file",
    "read_ipc_stream",
    "register_table",
    "sql",
    "write_catalog_table",
]

# Each name is imported on first use, so that importing Headrace, and --help, are quick.
_MODULES = {
    "CatalogTable": "frame.catalog",
    "catalog_table": "frame.catalog",
    "catalog_tables": "frame.catalog",
    "default_schema": "frame.catalog",
    "read_catalog_table": "frame.catalog",
    "register_table": "frame.catalog",
    "sql": "frame.catalog",
    "write_catalog_table": "frame.catalog",
    "Problem": "flow.problems",
    "col": "frame.expression",
    "lit": "frame.expression",
    "Frame": "frame.frame",
    "from_dict": "frame.sources",
    "list_files": "frame.sources",
    "read_file": "frame.sources",
    "read_ipc_stream": "frame.sources",
    "Flow": "runtime.flow",
    "load_flow": "runtime.flow",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'headrace' has no attribute '{name}'")
    return getattr(import_module(f"headrace.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
