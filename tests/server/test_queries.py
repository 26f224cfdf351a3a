import uuid

import pytest


@pytest.fixture
def save(server):
    def save(query, name=None, status=201, **more):
        body = {"name": name or f"q{uuid.uuid4().hex}", "query": query} | more
        answer = server.http.post("/api/queries", json=body)
        assert answer.status_code == status, answer.text
        return answer.json()

    return save


def read(server, query):
    node = {"id": "q", "type": "query_catalog", "params": {"query": query}}
    return server.http.post("/api/preview", json={"flow": {"nodes": [node]}, "node": "q"}).json()


def test_a_saved_query_is_a_table_that_follows_its_updates(server, save):
    saved = save("select 1 as n", "views.Ones", description="One row")
    assert saved["name"] == "General.views.Ones"
    assert read(server, "from views.ones")["rows"] == [{"n": 1}]
    url = f"/api/queries/{saved['id']}"
    server.http.put(url, json={"query": "select 2 as n", "based_on": saved["query"]})
    assert server.http.get(url).json() == saved | {"query": "select 2 as n"}
    assert read(server, "from views.ones")["rows"] == [{"n": 2}]
    assert read(server, "show tables from views")["rows"][0]["description"] == "One row"


def test_nothing_is_saved_over_in_silence(server, save):
    saved = save("select 1")
    assert "already" in save("select 2", saved["name"].upper(), 422)["detail"]
    url = f"/api/queries/{saved['id']}"
    assert (
        server.http.put(url, json={"query": "select 3", "based_on": "select 0"}).status_code == 409
    )
    assert server.http.get(url).json() == saved
    assert server.http.put("/api/queries/gone", json={"query": "select 1"}).status_code == 404


@pytest.mark.parametrize(
    ("query", "name", "message"),
    [
        ("select if(range < 5000, '1', 'x')::int from range(5001)", "bad", "Conversion Error"),
        ("from read_text('notes.txt')", "bad", "not read_text()"),
        ("", "bad", "is empty"),
        ("select 1", "a.b.c.bad", "cannot be the name of a table"),
    ],
)
def test_what_does_not_run_to_its_end_is_not_saved(server, save, query, name, message):
    assert message in save(query, name, 422)["detail"]
    assert 'unknown table "bad"' in read(server, "from bad")["detail"]


def test_an_update_that_makes_a_cycle_is_refused(server, save):
    first = save("select 1 as n")
    second = save(f"from {first['name']}")
    answer = server.http.put(
        f"/api/queries/{first['id']}", json={"query": f"from {second['name']}"}
    )
    assert "in a cycle" in answer.json()["detail"]
    assert read(server, f"from {second['name']}")["rows"] == [{"n": 1}]
