"""Walking plans and expressions, which can be far deeper than Python's stack."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Protocol, Self, TypeVar


class Vertex(Protocol):
    @property
    def inputs(self) -> Sequence[Self]: ...


V = TypeVar("V", bound=Vertex)
T = TypeVar("T")


def walk(roots: Iterable[V], skip: Container[V] = ()) -> Iterator[V]:
    """Everything the roots are made of, once each, inputs first; `skip` is not entered."""
    seen: set[V] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        vertex, entered = stack.pop()
        if entered:
            yield vertex
        elif vertex not in seen and vertex not in skip:
            seen.add(vertex)
            stack.append((vertex, True))
            stack.extend((child, False) for child in reversed(vertex.inputs))


def fold(root: V, combine: Callable[[V, list[T]], T], done: dict[V, T] | None = None) -> T:
    """Combine from the leaves up. What is shared, or already `done`, is combined once."""
    results = {} if done is None else done
    for vertex in walk([root], skip=results):
        results[vertex] = combine(vertex, [results[child] for child in vertex.inputs])
    return results[root]
