import os
from pathlib import Path

import pytest

import headrace as hr

SPLIT = """
    nodes:
      - {id: in, type: read_file, params: {path: in.csv}}
      - {id: big, type: filter, inputs: [in], params: {expr: n > 1}}
      - {id: typed, type: cast, inputs: [big], params: {columns: {code: int}}}
      - {id: a, type: write_file, inputs: [big.rejected], params: {path: a.csv}}
      - {id: b, type: write_file, inputs: [typed], params: {path: new/b.parquet}}
      - {id: c, type: write_file, inputs: [in], params: {path: c.csv, write_mode: append}}
"""


def test_every_output_is_written_and_counted(flow, engine):
    Path("in.csv").write_text("n,code\n1,x\n2,07\n3,08\n")
    written = flow(SPLIT).run(engine=engine)
    assert [(w.node, Path(w.target).name, w.rows) for w in written] == [
        ("a", "a.csv", 1),
        ("b", "b.parquet", 2),
        ("c", "c.csv", 3),
    ]
    assert Path("a.csv").read_text() == "n,code\n1,x\n"
    assert hr.read_file("new/b.parquet").collect().rows() == [(2, 7), (3, 8)]


@pytest.mark.filterwarnings("ignore:.*among numbers")
def test_late_failure_in_one_output_changes_none(flow, engine):
    Path("in.csv").write_text("n,code\n" + "2,7\n" * 300_000 + "2,x\n")
    for name in ("a.csv", "c.csv"):
        Path(name).write_text("n,code\n0,old\n")
    with pytest.raises(hr.HeadraceError, match=r'line 4, node "typed": .*"x"'):
        flow(SPLIT).run(engine=engine)
    assert sorted(os.listdir()) == ["a.csv", "c.csv", "flow.yaml", "in.csv"]
    assert Path("a.csv").read_text() == Path("c.csv").read_text() == "n,code\n0,old\n"


def test_two_outputs_cannot_share_a_file(flow):
    Path("in.csv").write_text("n,code\n1,1\n")
    with pytest.raises(hr.HeadraceError, match=r'node "c": node "a" writes .*a\.csv too'):
        flow(SPLIT.replace("c.csv", "./a.csv")).run()


def test_flow_without_an_output_says_so(flow):
    with pytest.raises(hr.HeadraceError, match="this flow has no output"):
        flow("nodes: [{id: in, type: manual_input, params: {rows: [{n: 1}]}}]").run()
