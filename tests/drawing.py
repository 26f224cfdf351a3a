"""Flow documents for tests, as the editor sends them."""

import time


def node(id, type, *inputs, sample=None, **params):
    entry = {"id": id, "type": type, "inputs": list(inputs), "params": params}
    return entry | ({"sample": sample} if sample else {})


def document(*nodes, **top):
    return {"format": 1, "nodes": list(nodes), **top}


def numbers(count, id="n", **more):
    return node(id, "manual_input", rows=[{"a": a} for a in range(count)], **more)


# Its last node computes for hours, in little memory, and gives no row.
ENDLESS = [
    numbers(3000),
    node("pairs", "join", "n", "n", how="cross"),
    node("triples", "join", "pairs", "n", how="cross"),
    node("endless", "filter", "triples", expr="sin(a * a_right * a_right_right) = 0.5"),
]


def eventually(look):
    """What `look` gives, once that is true."""
    for _ in range(1200):
        if found := look():
            return found
        time.sleep(0.05)
    raise AssertionError("it never happened")
