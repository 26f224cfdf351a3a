"""Short ways to fill tables, read them, and write flows over them."""

import json
from pathlib import Path

import headrace as hr


def put(table, mode="overwrite", **columns):
    settings = {"merge_keys": "id"} if mode in ("upsert", "delete", "scd2") else {}
    hr.write_catalog_table(hr.from_dict(columns), table, write_mode=mode, **settings)


def tracked(table, **columns):
    hr.from_dict(columns).write_catalog(
        table, write_mode="upsert", merge_keys="id", track_changes=True
    )


def rows(table, engine=None, **settings):
    return sorted(hr.read_catalog_table(table, **settings).collect(engine).rows())


def step(id, type, *inputs, **params):
    return {"id": id, "type": type, "inputs": list(inputs), "params": params}


def flow_of(*nodes, file="flow.json", **top):
    Path(file).write_text(json.dumps({"id": file, "name": "Nightly", "nodes": nodes} | top))
    return hr.load_flow(file)
