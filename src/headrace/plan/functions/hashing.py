"""Hashing"""

import hashlib

from headrace.plan.casts import as_text
from headrace.plan.expressions import Expr, call
from headrace.plan.functions.table import Text, function, primitive
from headrace.plan.types import STRING


def _digest(name: str, title: str) -> None:
    def build(value: Expr) -> Expr:
        return call(name, STRING, as_text(value))

    build.__doc__ = f"The {title} digest of a value's UTF-8 text, in hexadecimal."
    function(f"{name}('a')", hashlib.new(name, b"a").hexdigest())(build)


_digest("md5", "MD5")
_digest("sha1", "SHA-1")
_digest("sha256", "SHA-256")
primitive("hashing", STRING, "UTF-8 text in hexadecimal.", "to_hex('é')", "c3a9", text=Text)
primitive("hashing", STRING, "UTF-8 text in Base64.", "to_base64('é')", "w6k=", text=Text)
