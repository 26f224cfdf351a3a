"""Parameter values that came over the network, which may not steer a path."""

import re
from collections.abc import Collection
from dataclasses import replace

from headrace.errors import HeadraceError
from headrace.formula import Parameters
from headrace.plan.types import STRING
from headrace.plan.values import literal

_STEERS = re.compile(r"[/\\*?]|\.\.|^~|^[A-Za-z]:")


def check_path(path: str, parameters: Parameters, outside: Collection[str]) -> None:
    """`path` still has its references. The values named `outside` may only spell part of a name."""
    texts = {n: v.value for n in outside if (v := parameters.values.get(n)) and v.type == STRING}
    harmless = dict.fromkeys(texts, literal("x"))

    def filled(*real: str) -> list[str]:
        values = {**parameters.values, **{n: v for n, v in harmless.items() if n not in real}}
        return re.split(r"[/\\]", replace(parameters, values=values).fill(path))

    plain = filled()
    used = [name for name in texts if filled(name) != plain]
    steering = [name for name in used if _STEERS.search(texts[name])]
    if not steering and any(
        real != part and not real.strip(".")
        for real, part in zip(filled(*used), plain, strict=True)
    ):
        steering = used
    if steering:
        raise HeadraceError(
            f'the parameter "{steering[0]}" is part of a path, so its value must be a plain name',
            "A value sent to the server may hold no separator, no .. and no wildcard.",
        )
