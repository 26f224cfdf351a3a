"""What the commands on flows and files do."""

import time
from pathlib import Path

from headrace.cli.printing import counted, print_rows, print_table, progress, say
from headrace.errors import HeadraceError
from headrace.flow.document import FlowFile
from headrace.formula.parameters import as_plain_text
from headrace.runtime.explain import explain
from headrace.runtime.preview import preview
from headrace.runtime.run import Written, run
from headrace.runtime.session import Session


def open_session(file: Path, params: list[str] | None, engine: str | None = None) -> Session:
    return Session(FlowFile.load(file), _pairs("--param", params), engine)


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    for text in given or ():
        if "=" not in text:
            raise HeadraceError(f'{option} takes NAME=VALUE, not "{text}"')
    return dict(text.split("=", 1) for text in given or ())


def run_flow(session: Session) -> None:
    started = time.monotonic()
    outputs: list[Written] = []

    def status() -> str:
        counts = (f"{output.node}: {counted(output.rows, 'row')}" for output in outputs)
        return f"Running · {', '.join(counts)}" if outputs else "Checking"

    try:
        with progress(status):
            run(session, lambda problem: say(f"warning: {problem}"), outputs.extend)
    except KeyboardInterrupt:
        say("Stopped.")
        raise
    for output in outputs:
        print(f"{output.node}: wrote {counted(output.rows, 'row')} to {output.target}")
    say(f"Done in {time.monotonic() - started:.1f} s.")


def print_preview(session: Session, node: str, limit: int, format: str) -> None:
    with progress(lambda: "Reading"):
        result = preview(session, node, limit)
    for warning in result.warnings:
        say(f"warning: {warning}")
    print_rows(result, format)


def show(path: str, settings: list[str] | None, limit: int, format: str) -> None:
    params = _pairs("--set", settings) | {"path": as_plain_text(path)}
    node = {"id": "file", "type": "read_file", "params": params}
    session = Session(FlowFile.of({"nodes": [node]}, Path.cwd()))
    print_preview(session, "file", limit, format)


def check(session: Session) -> int:
    """The exit code."""
    problems = session.check()
    for problem in problems:
        print(f"{problem.severity}: {problem}")
    errors = sum(problem.severity == "error" for problem in problems)
    summary = f"{counted(errors, 'error')}, {counted(len(problems) - errors, 'warning')}."
    say(summary if problems else "No problems.")
    return 1 if errors else 0


def print_explanation(session: Session) -> None:
    explanation = explain(session)
    print(f"Engine: {explanation.engine}, because {explanation.reason}.\n")
    rows = [
        (step.node, step.type, step.engine, "; ".join(step.notes)) for step in explanation.steps
    ]
    print_table([("node", "type", "engine", "notes")], rows)
