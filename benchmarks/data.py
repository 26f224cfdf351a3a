"""TPC-H tables, generated on first use."""

import subprocess
import sys
from pathlib import Path


def tpch(parent: Path = Path(__file__).parent / "data", scale: float = 1) -> Path:
    """A folder with a Parquet file for each table."""
    folder, draft = parent / f"sf{scale}", parent / "draft"
    if not folder.exists():
        generator = Path(sys.executable).with_name("tpchgen-cli")
        options = ["-s", str(scale), "--output-dir", str(draft)]
        subprocess.run([generator, "parquet", *options], check=True, capture_output=True)
        draft.rename(folder)
    return folder
