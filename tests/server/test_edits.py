import headrace as hr
from headrace.catalog import entries
from headrace.runtime.catalog.access import own_workspace
from headrace.workspace import local_owner


def test_a_table_is_numbered_loaded_and_saved_by_workers(server, monkeypatch):
    monkeypatch.setenv("HEADRACE_HOME", str(server.home))
    hr.from_dict({"n": [1, 1]}).write_catalog("edited")
    route = f"/api/tables/{entries.get(own_workspace(), local_owner(), 'edited').id}/edit"

    def post(action, status=200, **body):
        answer = server.http.post(f"{route}/{action}", json={"keys": ["record_id"]} | body)
        assert answer.status_code == status, answer.text
        return answer.json()

    def edit(text):
        return [{"key": ["2"], "cells": {"n": text}}]

    assert server.http.get(route).json()["rows"] == 2
    assert server.http.get(f"{route}/keys").json() == {"keys": []}
    assert post("mint", version=0)["version"] == 1
    assert post("rows", version=1)["rows"] == [["1", "1"], ["2", "1"]]
    assert "less than or equal to 10000" in post("rows", 422, version=1, limit=10_001)["detail"]
    assert post("save", 422, version=1, changed=edit("x"))["faults"][0]["row"] == ["2"]
    assert post("save", version=1, changed=edit("9007199254740993"))["updated"] == 1
    assert post("save", 409, version=1, changed=edit("3"))["author"] == local_owner().name
    assert post("rows", version=2, where="n > 1")["rows"] == [["2", "9007199254740993"]]
    assert server.http.get("/api/tables/none/edit").status_code == 404
