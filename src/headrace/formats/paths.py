"""Finding the files that a path names."""

import glob
import os
import re
from pathlib import Path

from headrace.errors import HeadraceError, closest

MAX_FILES = 10_000


def located(path: str, folder: Path) -> Path:
    """A path from a flow, as an absolute one."""
    if not path.strip() or "\0" in path:
        raise HeadraceError("the path is empty, or holds a character that no file name can")
    if re.match(r"\w{2,}://", path):
        raise HeadraceError("the path is a URL, and only local files are supported")
    return folder / os.path.expanduser(path)


def matching_files(path: str, folder: Path) -> list[Path]:
    """The file of that name, or else those that match its * and ?, in order of name."""
    file = located(path, folder)
    if file.is_file():
        return [file]
    if file.is_dir():
        raise HeadraceError(f"{file} is a folder", "Name its files, as in sales/*.csv.", about=path)
    if file.exists():
        raise HeadraceError(f"{file} is a pipe or a device", "Save its data to a file first.")
    if not re.search(r"[*?]", path):
        names = (near.name for near in file.parent.iterdir()) if file.parent.is_dir() else ()
        match = closest(file.name, names)
        hint = f'Did you mean "{match}"?' if match else ""
        raise HeadraceError(f"there is no file {file}", hint, about=path)
    pattern = os.path.expanduser(path).replace("[", "[[]")
    files = []
    for name in glob.iglob(pattern, root_dir=folder, recursive=True):
        if (folder / name).is_file():
            files.append(folder / name)
        if len(files) > MAX_FILES:
            raise HeadraceError(f"more than {MAX_FILES:,} files match {file}", about=path)
    if not files:
        raise HeadraceError(f"no file matches {file}", about=path)
    return sorted(files)
