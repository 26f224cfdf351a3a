"""The cursors that one flow reads by."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from headrace.catalog import cursors
from headrace.catalog.cursors import Consumer, Cursor
from headrace.catalog.entries import Entry
from headrace.errors import HeadraceError
from headrace.flow.planner import Planner, Step
from headrace.nodes import node_types
from headrace.nodes.tables import Start, Warn, Window
from headrace.plan.graph import walk
from headrace.runtime.catalog.access import Access


class _Feed(NamedTuple):
    entry: Entry
    consumer: Consumer
    start: Start
    # None before its first run.
    cursor: Cursor | None
    window: Window


class Feeds:
    def __init__(self, planner: Planner, access: Access) -> None:
        self._planner, self._access = planner, access
        self.readers: dict[str, _Feed] = {}

    def window(self, node: str, entry: Entry, name: str | None, start: Start, warn: Warn) -> Window:
        access, table = self._access, self._access.snapshot(entry)
        consumer = Consumer.named(name) if name else self._own_consumer(node, warn)
        known = {c.owner: c for c in cursors.list_cursors(access.workspace, access.user, entry)}
        # A flow that has been given an id keeps the cursor that it had by its file.
        earlier = f"node:{self._planner.flow.file}:{node}"
        if not name and consumer.owner not in known and earlier in known:
            consumer = consumer._replace(earlier=earlier)
        cursor = known.get(consumer.earlier or consumer.owner)
        first = Window(cursors.start_position(table, start), table.version)
        window = cursor.window(table) if cursor else first
        self.readers[node] = _Feed(entry, consumer, start, cursor, window)
        for output in self._outputs_of(node):
            if output.entry.type != "write_catalog":
                warn(
                    f'node "{output.id}" gets each change at least once: if a run fails while '
                    "writing, it gets them again\n  A catalog table gets them exactly once."
                )
        return window

    def _own_consumer(self, node: str, warn: Warn) -> Consumer:
        flow = self._planner.flow
        if not flow.identity:
            hint = "Set changes_consumer to a name for it, or save the flow in the editor."
            raise HeadraceError("this flow has no id and no file, so it cannot own a cursor", hint)
        if not flow.document.id:
            warn(
                "this flow has no id, so its cursor is lost if its file moves\n"
                "  Give the flow an id, or set changes_consumer."
            )
        return Consumer(f"node:{flow.identity}:{node}", f"{flow.title}: {node}")

    def _outputs_of(self, node: str) -> list[Step]:
        reached = {self._planner.steps[node]}
        for step in walk(self._planner.steps.values()):
            if not reached.isdisjoint(step.inputs):
                reached.add(step)
        outputs = (s for s in reached if node_types().get(s.entry.type or "") == "outputs")
        return sorted(outputs, key=lambda step: step.position)

    def transactions(self, nodes: Iterable[str]) -> dict[str, int]:
        """What a table that these nodes feed commits with its rows. An empty window is no reason
        to commit."""
        fed = (self.readers[node] for node in nodes if node in self.readers)
        return dict(
            f.cursor.transaction for f in fed if f.cursor and f.window.after != f.window.until
        )

    def _delivered(self) -> list[_Feed]:
        """In a fixed order, so that two runs never each hold a lock that the other waits for."""
        found = {
            (feed.entry.id, feed.consumer.owner): feed
            for node, feed in self.readers.items()
            if self._outputs_of(node)
        }
        return [found[key] for key in sorted(found)]

    @contextmanager
    def held(self) -> Iterator[bool]:
        """Gives whether there are any. If so, the flow must be planned again under them."""
        access, feeds = self._access, self._delivered()
        with ExitStack() as stack:
            for entry, consumer, start, *_ in feeds:
                stack.enter_context(
                    cursors.held(access.workspace, access.user, entry, consumer, start)
                )
            yield bool(feeds)

    @contextmanager
    def delivering(self) -> Iterator[None]:
        """Around the moment at which the outputs take effect."""
        windows = [(feed.cursor, feed.window) for feed in self._delivered() if feed.cursor]
        if windows:
            cursors.record_windows(self._access.workspace, windows)
        yield
        if windows:
            cursors.close_windows(self._access.workspace, windows)
