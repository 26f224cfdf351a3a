"""Text files, as UTF-8 whatever they were saved in."""

import codecs
import os
import re
from dataclasses import dataclass
from pathlib import Path

from headrace.errors import HeadraceError
from headrace.formats.doubts import Choice, Note
from headrace.formats.memory import remembered
from headrace.formats.unpacking import unpacked
from headrace.formats.versions import FileVersion

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_CHUNK = 2**18
# Old programs end a file with Ctrl-Z, or fill its last block with NULs.
_END_MARKS = b"\0\x1a"
# What another code page looks like as Windows-1252: runs of accents, or a symbol inside a word.
_GARBLED = re.compile(
    r"[^\0-\x7f]{4}|[ÂÃ][\xa0-\xbf]|[A-Za-z][\xa1-\xac\xaf\xb1-\xb3\xb6\xb8\xb9\xbb-\xbf"
    r"\xd7\xf7\u0192\u02c6\u02dc\u201a\u201e\u2020\u2021\u2030\u2039\u203a][a-z]"
)


@dataclass(frozen=True)
class _Decoded:
    encoding: str
    is_copied: bool
    notes: list[Note]


@dataclass(frozen=True)
class Text:
    # The user's own file where that is UTF-8. It may start with a byte-order mark.
    path: Path
    encoding: str
    notes: list[Note]


def open_text(file: FileVersion, encoding: str | None, cache: Path) -> Text:
    data = unpacked(file, cache)
    found, folder = remembered(
        file, encoding, cache, _Decoded, lambda to: _decode(file.path.name, data, encoding, to)
    )
    return Text(folder / "text" if found.is_copied else data, found.encoding, found.notes)


def _decode(name: str, path: Path, given: str | None, folder: Path) -> _Decoded:
    import chardet  # noqa: PLC0415 - slow to import, and not needed for a remembered file

    sample = _sample(path)
    shown = sample if _is_wide(sample) else sample.translate(None, _END_MARKS)
    found = (
        given or chardet.detect(shown, max_bytes=2**30, include_encodings=_ENCODINGS)["encoding"]
    )
    if not found:
        raise HeadraceError(f"{name} is not a text file", "If it is, set encoding; else format.")
    encoding = given or found.lower().replace("ascii", "utf-8")
    try:
        # This also refuses codecs that are not for text, such as zip.
        "a".encode(encoding)
        is_copied = not codecs.lookup(encoding).name.startswith("utf-8") or _ends_in_marks(path)
    except (LookupError, ValueError):
        raise HeadraceError(f'unknown encoding "{encoding}"', about=encoding) from None
    if is_copied or not sample.isascii():
        _transcode(name, path, encoding, folder / "text" if is_copied else None)
    is_guess = not given and encoding in ("cp1252", "windows-1252")
    return _Decoded(encoding, is_copied, _doubts(sample, encoding) if is_guess else [])


def _is_wide(sample: bytes) -> bool:
    """Whether its NULs are those of UTF-16 or of a binary file, and not a few stray ones."""
    text = sample.rstrip(_END_MARKS)
    has_mark = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return has_mark or text.count(0) > len(text) // 12 or b"\0\n\0" in text


def _ends_in_marks(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 3, 0))
        return file.read().rstrip(b"\r\n").endswith((b"\0", b"\x1a"))


def _sample(path: Path) -> bytes:
    """The start of the file, and then only parts that are not ASCII, as they alone tell."""
    with path.open("rb") as file:
        sample = file.read(_CHUNK // 16) + file.readline(_CHUNK)
        while len(sample) < _CHUNK and (chunk := file.read(_CHUNK)):
            if not chunk.isascii():
                chunk += file.readline(_CHUNK)
                sample += chunk if _is_wide(sample) else _telling(chunk)
    return sample


def _telling(chunk: bytes) -> bytes:
    return b"".join(line for line in chunk.splitlines(keepends=True) if not line.isascii())


def _transcode(name: str, path: Path, encoding: str, copy: Path | None) -> None:
    """Without a copy to write, it only checks."""
    decoder, line, end = codecs.getincrementaldecoder(encoding)(), 1, 0
    with path.open("rb") as file, open(copy or os.devnull, "wb") as out:
        try:
            while chunk := file.read(_CHUNK):
                text = decoder.decode(chunk)
                data = text.encode() if copy else b""
                if kept := data.rstrip(_END_MARKS + b"\r\n"):
                    end = out.tell() + len(kept)
                out.write(data)
                line += text.count("\n")
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            line += chunk[: getattr(error, "start", 0)].count(b"\n")
            raise HeadraceError(
                f"cannot read {name} as {encoding}: line {line} has bytes that mean nothing in it",
                "Set encoding.",
            ) from None
    if copy and _ends_in_marks(copy):
        os.truncate(copy, end)


def _doubts(sample: bytes, encoding: str) -> list[Note]:
    text = sample.decode(encoding, "replace")
    if not (odd := _GARBLED.search(text)):
        return []
    shown = text[max(odd.start() - 8, 0) : odd.end() + 8]
    return [
        Note(
            f'it is not UTF-8, and as Windows-1252 it has "{" ".join(shown.split())}"',
            "If that is garbled, set encoding: cp1250, cp1251, cp850, shift_jis, gb18030…",
            [Choice("It reads well", {"encoding": encoding})],
        )
    ]
