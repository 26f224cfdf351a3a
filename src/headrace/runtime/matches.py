"""How the two inputs of a join meet: which keys would suit, and what the chosen ones do."""

import re
from difflib import SequenceMatcher
from heapq import nlargest

from pydantic import BaseModel

from headrace.errors import HeadraceError
from headrace.flow.planner import Step
from headrace.plan.expressions import is_null
from headrace.plan.joining import Matching
from headrace.plan.operators import not_
from headrace.plan.relations import Limit, Relation, Scan
from headrace.plan.rows import select, where
from headrace.plan.types import BOOL, FLOAT, Type
from headrace.plan.widening import wider
from headrace.runtime.profile import count
from headrace.runtime.session import Session

MOST_SUGGESTIONS = 3
# Columns of each side that are considered, pairs that are tried, and left rows looked up.
_COLUMNS = 200
_PAIRS = 24
_LEFT_ROWS = 10_000


class KeySuggestion(BaseModel):
    left: str
    right: str
    share: float


class JoinMatch(BaseModel):
    left_rows: int
    right_rows: int
    left_unmatched: int
    right_unmatched: int
    rows: int
    multiplies: bool


class JoinInsight(BaseModel):
    suggestions: list[KeySuggestion]
    match: JoinMatch | None


def insight(session: Session, node: str) -> JoinInsight:
    step, _ = session.planner.port(node)
    if step.entry.type != "join":
        raise HeadraceError(f'node "{step.id}" is not a join')
    if len(step.wires) != 2:
        return JoinInsight(suggestions=[], match=None)
    session.prepare(step.inputs)
    left, right = (source.ports[port] for source, port in step.wires)
    session.check([step])
    return JoinInsight(
        suggestions=_suggestions(session, left, right, step.inputs[1].id),
        match=_match(session, step, left, right),
    )


def _match(session: Session, step: Step, left: Relation, right: Relation) -> JoinMatch | None:
    if not step.ports:
        return None
    tables = (left, right, *(step.ports[p] for p in ("left_unmatched", "right_unmatched", "main")))
    try:
        lefts, rights, lone_lefts, lone_rights, rows = (count(session, table) for table in tables)
    except HeadraceError:
        return None
    how = getattr(step.node, "how", "inner")
    pairs = rows - lone_lefts * (how in ("left", "full")) - lone_rights * (how in ("right", "full"))
    return JoinMatch(
        left_rows=lefts,
        right_rows=rights,
        left_unmatched=lone_lefts,
        right_unmatched=lone_rights,
        rows=rows,
        multiplies=how not in ("semi", "anti", "asof") and pairs > lefts - lone_lefts,
    )


def _suggestions(
    session: Session, left: Relation, right: Relation, right_id: str
) -> list[KeySuggestion]:
    likeness = {
        (a, b): max(_likeness(a, b), _likeness(a, f"{right_id} {b}"))
        for a, a_type in list(left.schema.items())[:_COLUMNS]
        for b, b_type in list(right.schema.items())[:_COLUMNS]
        if _is_keylike(a_type) and _is_keylike(b_type) and wider(a_type, b_type)
    }
    pairs = nlargest(_PAIRS, likeness, key=likeness.__getitem__)
    if not pairs:
        return []
    lefts = session.computed(Limit(select(left, dict.fromkeys(a for a, _ in pairs)), _LEFT_ROWS))
    rights = session.computed(select(right, dict.fromkeys(b for _, b in pairs)))
    scores = {}
    for a, b in pairs:
        if share := _share(session, lefts, a, rights, b):
            # Small numbers meet by chance, so a key must also be named alike or tell rows apart.
            score = share * (0.25 + likeness[a, b] ** 2) * (0.25 + _uniqueness(rights, b))
            scores[a, b, share] = score
    best = nlargest(MOST_SUGGESTIONS, scores, key=scores.__getitem__)
    close = [key for key in best if scores[key] >= scores[best[0]] / 3]
    return [KeySuggestion(left=a, right=b, share=share) for a, b, share in close]


def _is_keylike(type: Type) -> bool:
    return not type.is_nested and type not in (BOOL, FLOAT)


def _likeness(a: str, b: str) -> float:
    a, b = (re.sub(r"[\W_]+", "", name[:60]).casefold() for name in (a, b))
    if a == b:
        return 1
    return 0.8 if a.endswith(b) or b.endswith(a) else SequenceMatcher(None, a, b).ratio() * 0.95


def _share(session: Session, left: Relation, a: str, right: Relation, b: str) -> float:
    """Of the left values that are not null, how many the join itself would find on the right."""
    values = where(select(left, [a]), not_(is_null(left.schema.column(a))))
    found, *_ = Matching(values, select(right, [b]), [(a, b)], []).join("semi", None)
    return count(session, found) / max(count(session, values), 1)


def _uniqueness(table: Relation, name: str) -> float:
    assert isinstance(table, Scan)
    column = table.source.scan().collect().to_series(list(table.schema).index(name)).drop_nulls()
    return column.n_unique() / max(len(column), 1)
