"""Reading a file as the editor does, where a problem's buttons change the node's settings."""

from pathlib import Path

import headrace as hr
from headrace.flow.document import FlowFile
from headrace.runtime.describe import describe
from headrace.runtime.session import Session


def described(params):
    flow = FlowFile.of(
        {"nodes": [{"id": "file", "type": "read_file", "params": params}]}, Path.cwd()
    )
    return describe(Session(flow)).nodes["file"]


def settled(path, *labels, **settings):
    """The table after a click on each of these buttons. Nothing may be left to warn of."""
    params = {"path": path, **settings}
    for label in labels:
        problems = described(params).problems
        fixes = {fix.label: fix for p in problems if p.fix for fix in (p.fix, *p.other_fixes)}
        assert label in fixes, problems
        params = fixes[label].params
    return hr.read_file(**params).collect()
