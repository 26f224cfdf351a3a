import json

import pytest

from tests.drawing import ENDLESS, document, node, numbers


@pytest.fixture
def start(server):
    def start(*nodes, top=None, **body):
        saved = server.http.post("/api/flows", json={"document": document(*nodes, **top or {})})
        answer = server.http.post("/api/runs", json={"flow_id": saved.json()["id"], **body})
        assert answer.status_code == 200, answer.text
        return answer.json()

    return start


def events(server, run):
    with server.http.stream("GET", f"/api/runs/{run['id']}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        yield from (json.loads(line[5:]) for line in stream.iter_lines() if line)


@pytest.mark.parametrize(("production", "engine"), [(False, "polars"), (True, "duckdb")])
def test_a_run_writes_every_row_and_is_remembered(server, start, tmp_path, production, engine):
    nodes = numbers(5, sample=2), node("out", "write_file", "n", path=str(tmp_path / "a.csv"))
    run = start(*nodes, top={"production_engine": "duckdb"}, production=production)
    *_, last = events(server, run)
    assert (last["status"], last["engine"]) == ("succeeded", engine)
    assert last["outputs"] == [
        {"node": "out", "target": str(tmp_path / "a.csv"), "rows": 5, "outcome": ""}
    ]
    assert "out: wrote 5 rows" in last["log"][-2]
    assert (tmp_path / "a.csv").read_text() == "a\n0\n1\n2\n3\n4\n"
    assert server.http.get("/api/runs", params={"flow_id": run["flow_id"]}).json() == [last]
    assert server.http.post(f"/api/runs/{run['id']}/cancel").json() == last


def test_an_unsaved_document_runs_in_place_of_the_saved_one(server, start):
    draft = document(numbers(1), node("out", "write_file", "n", path="draft.csv"))
    *_, last = events(server, start(numbers(1), flow=draft))
    assert last["status"] == "succeeded"
    assert (server.home / "files/draft.csv").read_text() == "a\n0\n"


def test_a_flow_file_runs_from_its_own_folder(server, tmp_path):
    (tmp_path / "flow.yaml").write_text(
        "nodes:\n"
        "  - {id: a, type: manual_input, params: {rows: [{day: 2026-01-31}]}}\n"
        "  - {id: b, type: write_file, inputs: [a], params: {path: a.csv}}\n"
    )
    opened = server.http.post("/api/flows/open", json={"path": str(tmp_path / "flow.yaml")}).json()
    *_, last = events(server, server.http.post("/api/runs", json={"flow_id": opened["id"]}).json())
    assert (last["error"], (tmp_path / "a.csv").read_text()) == (None, "day\n2026-01-31\n")


def test_a_failed_run_says_why(server, start):
    *_, last = events(server, start(numbers(1)))
    assert (last["status"], "has no output" in last["error"]) == ("failed", True)


def test_a_cancelled_run_changes_no_file_and_held_up_no_preview(server, start, tmp_path):
    (target := tmp_path / "a.csv").write_text("before")
    run = start(*ENDLESS, node("out", "write_file", "endless", path=str(target)))
    assert next(state for state in events(server, run) if state["outputs"])["status"] == "running"
    preview = server.http.post("/api/preview", json={"flow": document(numbers(4)), "node": "n"})
    assert preview.json()["row_count"] == 4
    assert server.http.post(f"/api/runs/{run['id']}/cancel").json()["status"] == "cancelled"
    assert (list(tmp_path.iterdir()), target.read_text()) == ([target], "before")


def test_what_does_not_exist_is_not_found(client):
    assert client.post("/api/runs", json={"flow_id": "none"}).status_code == 404
    assert client.post("/api/runs/none/cancel").status_code == 404
    assert client.get("/api/runs/none/events").status_code == 404
