import signal
import socket
import subprocess
import sys

import psutil
import pytest

from benchmarks.server import running
from tests.drawing import ENDLESS, document, eventually, node


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_server_cleanly_even_while_workers_start(tmp_path, number):
    with running(tmp_path, token="hush") as server:
        assert server.http.get(server.link, follow_redirects=True).status_code == 200
        workers = eventually(psutil.Process(server.process.pid).children)
        server.process.send_signal(number)
        assert server.process.wait(60) == 0
    assert all(map(is_gone, workers))
    assert (tmp_path / "log").read_text() == "Ctrl+C stops it.\n"
    assert list((tmp_path / "cache/servers").iterdir()) == []


@pytest.mark.full
@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGTERM, "cancelled"), (signal.SIGKILL, "failed")]
)
def test_a_run_and_its_worker_end_with_their_server(tmp_path, number, status):
    flow = document(*ENDLESS, node("out", "write_file", "endless", path="a.csv"))
    with running(tmp_path) as server:
        id = server.http.post("/api/flows", json={"document": flow}).json()["id"]
        server.http.post("/api/runs", json={"flow_id": id})
        eventually(lambda: server.http.get("/api/runs").json()[0]["outputs"])
        workers = psutil.Process(server.process.pid).children()
        server.process.send_signal(number)
        server.process.wait(60)
    eventually(lambda: all(map(is_gone, workers)))
    with running(tmp_path) as server:
        assert server.http.get("/api/runs").json()[0]["status"] == status
        assert len(list((tmp_path / "cache/servers").iterdir())) == 1
    assert list((tmp_path / "files").iterdir()) == []


def test_a_port_in_use_is_a_message(headrace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = headrace("ui", "--port", taken.getsockname()[1], "--no-browser")
    assert (done.returncode, "Choose another with --port" in done.stderr) == (1, True)


def test_the_first_page_needs_no_engine():
    program = """
import sys
from headrace.cli import ui
ui.create_app(ui.home(), ui.Access("secret"))
print({"polars", "duckdb", "pyarrow"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
