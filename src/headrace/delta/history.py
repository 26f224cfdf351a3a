"""The commits of a table, whichever tool made them."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

# The key of what we add to a commit's description.
OURS = "headrace"

_OPERATIONS = {
    "Append": "append",
    "Overwrite": "overwrite",
    "ErrorIfExists": "create",
    "CREATE TABLE": "create",
    "CREATE OR REPLACE TABLE": "overwrite",
    "SET TBLPROPERTIES": "set properties",
    "VACUUM START": "vacuum",
    "VACUUM END": "vacuum",
}
# Each count's names, without case or underscores, in which deltalake and Spark differ.
_METRICS = {
    "inserted": ("numtargetrowsinserted", "numaddedrows"),
    "updated": ("numtargetrowsupdated", "numupdatedrows"),
    "deleted": ("numtargetrowsdeleted", "numdeletedrows"),
}


@dataclass(frozen=True)
class Commit:
    version: int
    at: datetime
    operation: str
    author: str
    note: str
    # None where the tool that made the commit did not say.
    inserted: int | None
    updated: int | None
    deleted: int | None


def commit_of(info: dict[str, Any]) -> Commit:
    ours = info.get(OURS, {})
    operation = info.get("operation") or "write"
    if operation == "WRITE":
        operation = (info.get("operationParameters") or {}).get("mode", operation)
    metrics = {
        name.lower().replace("_", ""): value
        for name, value in (info.get("operationMetrics") or {}).items()
    }
    counts = {
        count: next((int(metrics[name]) for name in names if name in metrics), 0 if ours else None)
        for count, names in _METRICS.items()
    }
    return Commit(
        info["version"],
        datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=info["timestamp"]),
        ours.get("operation") or _OPERATIONS.get(operation, operation.lower()),
        info.get("userName") or "",
        ours.get("note", ""),
        **(counts | ours.get("counts", {})),
    )
