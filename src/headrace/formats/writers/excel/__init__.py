"""Writing Excel workbooks.

The libraries that open a workbook drop what they do not understand of it. So a workbook is treated
as the zip archive that it is: a tab's part is replaced, and the other parts are copied.
"""

from headrace.formats.writers.excel.sink import DEFAULT_TAB, WorkbookSink

__all__ = ["DEFAULT_TAB", "WorkbookSink"]
