import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest

from headrace.errors import HeadraceError
from headrace.workspace import User, Workspace, disk
from headrace.workspace.drafts import keep_draft
from headrace.workspace.errors import NotFound
from headrace.workspace.flows import create_flow, get_flow, library, open_file
from headrace.workspace.versions import (
    ConflictError,
    list_versions,
    promote,
    save_flow,
    version_document,
)

ADA, BOB = User("1", "Ada"), User("2", "Bob")


def top(n):
    return {"nodes": [{"id": "top", "type": "limit", "params": {"n": n}}]}


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "top.yaml"
    path.write_text("nodes:\n  - {id: top, type: limit, params: {n: 0}}\n")
    return path


@pytest.fixture(params=["in the workspace", "in a file"])
def flow(request, workspace, file):
    if request.param == "in a file":
        return open_file(workspace, ADA, str(file))
    return create_flow(workspace, ADA, document=top(0))


def test_promoting_adds_a_version_with_its_author(workspace, flow):
    save_flow(workspace, BOB, flow.id, top(1), flow.revision)
    assert promote(workspace, ADA, flow.id, 1).document == flow.document
    listed = list_versions(workspace, ADA, flow.id)
    assert [(v.number, v.author, v.current) for v in listed] == [
        (3, "Ada", True),
        (2, "Bob", False),
        (1, "Ada", False),
    ]
    assert listed[0].note == "promoted from v1"
    assert version_document(workspace, ADA, flow.id, 2)["nodes"] == top(1)["nodes"]


def test_a_save_that_changes_nothing_makes_no_version(workspace, flow):
    node = {"params": {"n": 0.0}, "inputs": [], "contract": None, "type": "limit", "id": "top"}
    same = {"layout": {}, "nodes": [node], "name": "Ignored"}
    assert save_flow(workspace, ADA, flow.id, same, flow.revision) == flow
    assert promote(workspace, ADA, flow.id, 1) == flow
    assert len(list_versions(workspace, ADA, flow.id)) == 1


def test_moving_a_node_is_saved(workspace, flow):
    moved = top(0) | {"layout": {"top": [10, 20.5]}}
    save_flow(workspace, ADA, flow.id, moved, flow.revision)
    assert get_flow(workspace, ADA, flow.id).document["layout"] == {"top": [10, 20.5]}


@pytest.mark.parametrize(("setting", "kept"), [("", 50), ("1", 1)])
def test_only_the_latest_versions_are_kept(home, monkeypatch, setting, kept):
    monkeypatch.setenv("HEADRACE_VERSIONS_KEPT", setting)
    with closing(Workspace(home)) as workspace:
        flow = create_flow(workspace, ADA)
        for n in range(51):
            flow = save_flow(workspace, ADA, flow.id, top(n), flow.revision)
        numbers = [version.number for version in list_versions(workspace, ADA, flow.id)]
        assert numbers == list(range(52, 52 - kept, -1))
        with pytest.raises(NotFound, match="no version 2"):
            promote(workspace, ADA, flow.id, 2)


def test_of_simultaneous_saves_one_wins_and_the_others_see_its_difference(workspace, home, flow):
    together = Barrier(6)

    def save(n):
        with closing(Workspace(home)) as own:
            together.wait()
            try:
                return save_flow(own, BOB, flow.id, top(n), flow.revision)
            except ConflictError as error:
                return error

    with ThreadPoolExecutor(6) as pool:
        results = dict(enumerate(pool.map(save, range(1, 7)), 1))
    [winner] = [n for n, result in results.items() if not isinstance(result, ConflictError)]
    assert get_flow(workspace, ADA, flow.id) == results.pop(winner)
    for n, error in results.items():
        assert error.conflict.author == "Bob"
        assert error.conflict.changes[0].lines == [f"n: {winner} → {n}"]
    assert len(list_versions(workspace, ADA, flow.id)) == 2


def test_a_save_that_is_sent_twice_is_no_conflict(workspace, flow):
    first = save_flow(workspace, ADA, flow.id, top(1), flow.revision)
    assert save_flow(workspace, ADA, flow.id, top(1), flow.revision) == first


def test_a_file_that_changes_in_the_middle_of_a_save_is_a_conflict(workspace, file, monkeypatch):
    flow, replace_file = open_file(workspace, ADA, str(file)), disk.replace_file
    theirs = file.read_text().replace("n: 0", "n: 9")

    def overtaken(*arguments):
        file.write_text(theirs)
        replace_file(*arguments)

    monkeypatch.setattr(disk, "replace_file", overtaken)
    with pytest.raises(ConflictError, match="the file was changed"):
        save_flow(workspace, ADA, flow.id, top(1), flow.revision)
    assert file.read_text() == theirs
    assert [v.note for v in list_versions(workspace, ADA, flow.id)] == [
        "changed in the file",
        "opened",
    ]


def test_a_file_whose_last_node_goes_is_still_a_flow(workspace, file):
    flow = open_file(workspace, ADA, str(file))
    id = save_flow(workspace, ADA, flow.id, {"nodes": []}, flow.revision).document["id"]
    assert file.read_text() == f"format: 1\nid: {id}\n"


def test_a_read_only_file_is_not_written_over(workspace, file):
    flow, before = open_file(workspace, ADA, str(file)), file.read_text()
    file.chmod(0o444)
    if os.access(file, os.W_OK):
        pytest.skip("root can write to any file")
    with pytest.raises(HeadraceError, match="read-only"):
        save_flow(workspace, ADA, flow.id, top(1), flow.revision)
    assert file.read_text() == before
    assert len(list_versions(workspace, ADA, flow.id)) == 1


def test_a_draft_survives_a_restart_and_belongs_to_its_user(workspace, home, flow):
    keep_draft(workspace, ADA, flow.id, top(5), flow.revision)
    save_flow(workspace, BOB, flow.id, top(1), flow.revision)
    workspace.close()
    with closing(Workspace(home)) as again:
        draft = get_flow(again, ADA, flow.id).draft
        assert (draft.document, draft.revision) == (top(5), flow.revision)
        assert [library(again, user).flows[0].has_draft for user in (ADA, BOB)] == [True, False]
        with pytest.raises(ConflictError):
            save_flow(again, ADA, flow.id, draft.document, draft.revision)
        assert get_flow(again, ADA, flow.id).draft == draft


def test_a_save_clears_the_draft_even_one_that_arrives_late(workspace, flow):
    keep_draft(workspace, ADA, flow.id, top(1), flow.revision)
    assert save_flow(workspace, ADA, flow.id, top(1), flow.revision).draft is None
    keep_draft(workspace, ADA, flow.id, top(1), flow.revision)
    assert get_flow(workspace, ADA, flow.id).draft is None


@pytest.mark.parametrize("nodes", [[{"type": "limit"}], "text", [5], {"id": []}])
def test_what_cannot_be_saved_is_still_kept_as_a_draft(workspace, flow, nodes):
    keep_draft(workspace, ADA, flow.id, {"nodes": nodes}, flow.revision)
    with pytest.raises(HeadraceError, match="nodes"):
        save_flow(workspace, ADA, flow.id, {"nodes": nodes}, flow.revision)
    assert get_flow(workspace, ADA, flow.id).draft.document == {"nodes": nodes}
