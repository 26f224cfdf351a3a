"""Who is acting."""

import getpass
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class User:
    id: str
    name: str


@cache
def local_owner() -> User:
    """The one user of a workspace without accounts, under their login name."""
    try:
        return User("owner", getpass.getuser())
    except (KeyError, OSError):
        return User("owner", "owner")
