import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

USE = """
import json, sys
from pathlib import Path
import headrace
from headrace.workspace import Workspace
Workspace(Path("home"))
print(json.dumps(headrace.__file__))
headrace.load_flow(Path(headrace.__file__).parent / "samples/revenue.yaml").run()
"""


@pytest.mark.full
def test_the_wheel_carries_the_editor_the_migrations_and_the_samples(tmp_path):
    """`make wheel` builds it."""
    (wheel,) = (Path(__file__).parents[1] / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("site")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    used = subprocess.check_output([sys.executable, "-c", USE], env=environment)
    package = Path(json.loads(used)).parent
    assert package == tmp_path / "site/headrace"
    assert len((package / "samples/out/revenue.csv").read_text().splitlines()) == 16
    assert "<script" in (package / "server/static/index.html").read_text()
