"""Who may ask: the token, and the checks that keep other sites' pages out."""

import hmac
import ipaddress
import os
import re
import secrets
from dataclasses import dataclass, field
from typing import Self

from starlette.requests import HTTPConnection

from headrace.errors import HeadraceError

_LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})
_HOST = re.compile(r"(?:\[(?P<six>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d{1,5})?")


@dataclass(frozen=True)
class Access:
    token: str = field(repr=False)
    # The names by which the server may be reached, beside those of loopback.
    hosts: frozenset[str] = frozenset()
    # Origins, beside its own, whose pages may call it.
    origins: frozenset[str] = frozenset()

    @classmethod
    def from_environment(cls, host: str) -> Self:
        token = os.environ.get("HEADRACE_TOKEN") or secrets.token_urlsafe(32)
        if not re.fullmatch(r"[!-~]+", token):
            raise HeadraceError("HEADRACE_TOKEN may hold only ASCII characters, and no spaces")
        hosts = _listed("HEADRACE_ALLOWED_HOSTS") | {host.lower()}
        return cls(token, hosts, _listed("HEADRACE_ALLOWED_ORIGINS"))

    def knows_host(self, request: HTTPConnection) -> bool:
        """Another site can point its own name at this machine, but not an address."""
        if not (parts := _HOST.fullmatch(request.headers.get("host", "").lower())):
            return False
        name = parts["six"] or parts["name"]
        everywhere = not self.hosts.isdisjoint({"0.0.0.0", "::"})
        return name in _LOOPBACK | self.hosts or (everywhere and _is_address(name))

    def knows_origin(self, request: HTTPConnection) -> bool:
        """A cookie is sent from every port of a host, so the port must match too."""
        origin, host = request.headers.get("origin"), request.headers["host"].lower()
        own = {f"http://{host}", f"https://{host}"}
        return origin is None or origin.lower() in own | self.origins

    def admits(self, request: HTTPConnection) -> bool:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.is_token(bearer.strip())
        return self.is_token(request.cookies.get(cookie_name(request), ""))

    def is_token(self, text: str) -> bool:
        return hmac.compare_digest(text.encode(errors="replace"), self.token.encode())


def cookie_name(request: HTTPConnection) -> str:
    """With the port, so that two servers on one machine do not sign each other out."""
    _, port = request.scope.get("server") or (None, 0)
    return f"headrace_{port}"


def _listed(variable: str) -> frozenset[str]:
    return frozenset(os.environ.get(variable, "").lower().replace(",", " ").split())


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
