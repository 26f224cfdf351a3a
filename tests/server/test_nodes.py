def test_palette_has_each_node_with_its_form(client):
    palette = client.get("/api/nodes").json()
    first = palette["nodes"][0]
    assert (first["type"], first["title"], first["role"]) == ("read_file", "Read file", "source")
    assert first["schema"]["properties"]["path"]["x-widget"] == "path"
    assert "upper" in [function["name"] for function in palette["functions"]]


def test_renamed_column_is_followed_from_a_file(client, tmp_path):
    (tmp_path / "a.csv").write_text("amount\n1\n")
    nodes = [
        {"id": "in", "type": "read_file", "params": {"path": "a.csv"}},
        {"id": "a", "type": "rename", "inputs": ["in"], "params": {"mapping": {"amount": "net"}}},
        {"id": "b", "type": "filter", "inputs": ["a"], "params": {"expr": "amount > 0"}},
    ]
    flow = {"nodes": nodes, "layout": {"a": [1, 2]}}
    body = {"flow": flow, "folder": str(tmp_path), "old": "amount", "new": "net"}
    answer = client.post("/api/rename-column", json=body | {"node": "a"}).json()
    nodes[2]["params"]["expr"] = "net > 0"
    assert answer == {"flow": flow, "nodes": ["b"]}

    refused = client.post("/api/rename-column", json=body | {"node": "gone"})
    assert refused.status_code == 422
    assert refused.json()["detail"].startswith('unknown node "gone"')
