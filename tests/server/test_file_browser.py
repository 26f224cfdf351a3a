"""The routes that list folders and take uploads."""

import os
from pathlib import Path

import pytest

from headrace.workspace.browsing import MAX_ENTRIES


def test_a_folder_lists_folders_first_with_kinds_and_without_hidden_files(client, tmp_path):
    for name in ("part10.csv", "Part2.parquet", "flow.yaml", "notes.doc", ".hidden"):
        Path(name).write_text("abc")
    Path("zone").mkdir()
    Path("broken.csv").symlink_to("nowhere")
    os.mkfifo("pipe.csv")
    Path(os.fsdecode(b"caf\xe9.csv")).touch()
    listing = client.get("/api/files", params={"base": tmp_path}).json()
    assert [(entry["name"], entry["kind"], entry["size"]) for entry in listing["entries"]] == [
        ("zone", "folder", None),
        ("broken.csv", "other", None),
        ("flow.yaml", "flow", 3),
        ("notes.doc", "other", 3),
        ("Part2.parquet", "data", 3),
        ("part10.csv", "data", 3),
        ("pipe.csv", "other", None),
    ]
    assert (listing["parent"], listing["truncated"]) == (str(tmp_path.parent), False)
    assert {"name": "This flow's folder", "path": str(tmp_path)} in listing["places"]


@pytest.mark.parametrize("path", ["data", "data/a.csv", "data/../data/"])
def test_a_path_starts_from_the_base_and_a_file_gives_its_folder(client, tmp_path, path):
    Path("data").mkdir()
    Path("data/a.csv").touch()
    listing = client.get("/api/files", params={"path": path, "base": tmp_path}).json()
    assert listing["path"] == str(tmp_path / "data")


@pytest.mark.parametrize(
    ("path", "status"), [("none", 404), ("a\0", 422), ("a" * 300, 422)], ids=range(3)
)
def test_a_bad_path_is_refused(client, path, status):
    assert client.get("/api/files", params={"path": path}).status_code == status


def test_a_large_folder_is_cut_short(client, tmp_path):
    for n in range(MAX_ENTRIES + 1):
        Path(f"{n}.csv").touch()
    listing = client.get("/api/files", params={"path": tmp_path}).json()
    assert listing["truncated"]
    assert listing["entries"][-1]["name"] == f"{MAX_ENTRIES - 1}.csv"


def test_an_upload_never_replaces_a_different_file(client, home):
    sent = [b"a\n1\n", iter([b"a\n", b"2\n"]), b"a\n1\n"]
    answers = [client.put("/api/files/my%20data.csv", content=body).json() for body in sent]
    assert [answer["name"] for answer in answers] == [
        "my data.csv",
        "my data (1).csv",
        "my data.csv",
    ]
    assert Path(answers[1]["path"]).read_bytes() == b"a\n2\n"
    listing = client.get("/api/files").json()
    assert (listing["path"], len(listing["entries"])) == (str(home / "files"), 2)


def test_an_upload_stays_in_the_workspaces_files(client, home):
    answer = client.put("/api/files/..%2F..%2Fup.csv", content=b"a").json()
    assert answer["path"] == str(home / "files/up.csv")


def test_an_upload_past_the_limit_is_refused(request, monkeypatch, home):
    monkeypatch.setenv("HEADRACE_UPLOAD_LIMIT_MB", "1")
    response = request.getfixturevalue("client").put("/api/files/a.csv", content=b"x" * 1_000_001)
    assert response.status_code == 413
    assert "HEADRACE_UPLOAD_LIMIT_MB" in response.json()["detail"]
    assert os.listdir(home / "files") == []
