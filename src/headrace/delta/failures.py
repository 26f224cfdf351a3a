"""What deltalake raises, in users' words."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from headrace.errors import HeadraceError, shortened


class Conflict(HeadraceError):
    """Someone else changed the table first."""


@contextmanager
def explained(doing: str, location: str) -> Iterator[None]:
    try:
        yield
    except (HeadraceError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    # deltalake raises bare exceptions, and a panic in Rust is not even one of those.
    except BaseException as error:
        text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        reason = " ".join(re.split(r"(?im)^\s*(?:stack )?backtrace|^\s+0: ", text)[0].split())
        message = f"cannot {doing} the table at {location}: {shortened(reason, 400)}"
        raise HeadraceError(message) from error
