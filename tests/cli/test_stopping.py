"""Runs that would take minutes, watched and stopped on a terminal."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest

STEPS = {
    "join": "type: join, inputs: [in, in], params: {how: cross}",
    "sql": "type: sql, inputs: [in], params: {query: 'select max(hash(a.n + b.n + c.n)) % 2 as n, "
    "1 as n_right from input a, input b, input c'}",
}


def read_until(terminal, text):
    """What the terminal shows, up to some text or else the end of the process."""
    shown = b""
    with suppress(OSError):
        while text not in shown and (more := os.read(terminal, 4096)):
            shown += more
    return shown


def has_nameless_files():
    with suppress(AttributeError, OSError):
        os.close(os.open(".", os.O_TMPFILE | os.O_RDWR))
        return True
    return False


@pytest.mark.parametrize(
    ("step", "engine", "sent"),
    [
        ("join", "polars", signal.SIGINT),
        ("join", "polars", signal.SIGTERM),
        ("join", "duckdb", signal.SIGINT),
        ("sql", "polars", signal.SIGHUP),
        ("join", "polars", signal.SIGKILL),
    ],
)
def test_stopped_run_leaves_all_as_it_was(flow, tmp_path_factory, step, engine, sent):
    pl.select(n=pl.int_range(20_000)).write_parquet("in.parquet")
    Path("out.csv").write_text("old")
    flow(f"""
        nodes:
          - {{id: in, type: read_file, params: {{path: in.parquet}}}}
          - {{id: slow, {STEPS[step]}}}
          - {{id: none, type: filter, inputs: [slow], params: {{expr: md5(n || n_right) = ''}}}}
          - {{id: out, type: write_file, inputs: [none], params: {{path: out.csv}}}}
    """)
    scratch = tmp_path_factory.mktemp("scratch")
    terminal, its_end = pty.openpty()
    # A test run in the background inherits ignored signals, which the command would respect.
    start = (
        "import signal, headrace.cli\n"
        "for number in signal.SIGINT, signal.SIGHUP: signal.signal(number, signal.SIG_DFL)\n"
        "headrace.cli.main()"
    )
    process = subprocess.Popen(
        [sys.executable, "-c", start, "run", "flow", "flow.yaml", "--engine", engine],
        stderr=its_end,
        env=os.environ | {"TMPDIR": str(scratch), "TERM": "xterm"},
    )
    os.close(its_end)
    try:
        assert b"out: 0 rows" in read_until(terminal, "Running · out: 0 rows · ".encode())
        # Two more frames of progress, by when the engine is at work.
        for _ in range(2):
            read_until(terminal, b"Running")
        process.send_signal(sent)
        code = process.wait(60)
        shown = read_until(terminal, b"Stopped.\r\n")
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
    assert Path("out.csv").read_text() == "old"
    if sent != signal.SIGKILL:
        assert (code, os.listdir(scratch)) == (128 + sent, [])
        assert shown.endswith(b"\x1b[?25hStopped.\r\n")
        assert b"Traceback" not in shown
    if sent != signal.SIGKILL or has_nameless_files():
        assert sorted(os.listdir()) == ["flow.yaml", "in.parquet", "out.csv"]
