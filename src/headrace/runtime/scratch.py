"""A folder for what one server keeps only while it lives: its step cache, spills and downloads."""

import os
import shutil
import tempfile
from pathlib import Path

import psutil


def new_scratch(home: Path) -> Path:
    """It also clears what servers that were killed left behind."""
    parent = home / "cache" / "servers"
    parent.mkdir(parents=True, exist_ok=True)
    for folder in parent.iterdir():
        pid = folder.name.partition("-")[0]
        if pid.isdecimal() and not psutil.pid_exists(int(pid)):
            shutil.rmtree(folder, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=parent))
