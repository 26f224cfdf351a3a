"""Invented files of the kinds that people save, each with its model-labelled result."""

import datetime as dt
import json
from pathlib import Path

import pytest

import headrace as hr

CASES = sorted(Path(__file__).with_name("cases").iterdir())


@pytest.mark.filterwarnings("ignore::headrace.HeadraceWarning")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_file_is_read_right_or_its_doubt_is_named(case, engine):
    answer = json.loads((case / "expected.json").read_bytes())
    [file] = set(case.iterdir()) - {case / "expected.json"}
    frame = hr.read_file(file)
    if words := answer.get("message_mentions"):
        said = " ".join(problem.message for problem in frame.check()).lower()
        assert [word for word in words if word.lower() not in said] == []
        return
    table = frame.collect(engine)
    assert table.shape == (answer["row_count"], len(answer["columns"]))
    assert table.columns == answer["columns"]
    rows = json.dumps(table.tail(len(answer["rows"])).rows(), default=spelled)
    assert json.loads(rows) == answer["rows"]


def spelled(moment):
    assert isinstance(moment, dt.date)
    return moment.isoformat()
