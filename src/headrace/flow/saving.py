"""A flow file that is opened to be edited, and written back in place."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml.error import YAMLError

from headrace.errors import HeadraceError
from headrace.flow.document import Doc, FlowFile
from headrace.flow.matching import same
from headrace.flow.spelling import json_block, yaml_entry
from headrace.flow.splicing import spliced
from headrace.flow.text import MAX_BYTES, FlowText


@dataclass(frozen=True)
class SavedFile:
    path: Path
    text: FlowText
    # With its values exact: decimals, dates and all.
    data: Doc

    @classmethod
    def read(cls, path: Path, content: bytes | None = None) -> "SavedFile":
        """Raises if it is not a flow."""
        text = FlowText(path, content)
        data = text.parse()
        FlowFile.of(data, path.parent, text)
        return cls(path, text, data)

    def holding(self, data: Doc) -> "SavedFile":
        """The file as it would be with this document, its other text untouched. Writes nothing."""
        if same(data, self.data):
            return self
        newline = "\r\n" if "\r\n" in self.text.text else "\n"
        for text in self._attempts(data):
            content = text.replace("\n", newline).encode(self.text.encoding)
            if len(content) > MAX_BYTES:
                raise HeadraceError(f"a flow file can have at most {MAX_BYTES:,} bytes")
            with suppress(HeadraceError):
                changed = SavedFile.read(self.path, content)
                if same(_sorted(changed.data), _sorted(data)):
                    return changed
        raise HeadraceError(
            f"cannot write this flow into {self.path.name} without changing a value",
            "The file is as it was. Duplicate the flow to go on in the workspace.",
        )

    def _attempts(self, data: Doc) -> Iterator[str]:
        """From the one that keeps the most. The last lays the file out anew, comments first."""
        text = self.text.text.replace("\r\n", "\n")
        for cautious in (False, True):
            with suppress(YAMLError, LookupError):
                yield spliced(text, self.data, data, is_json=self.text.is_json, cautious=cautious)
        if self.text.is_json:
            yield json_block(data, "") + "\n"
        else:
            comments = re.findall(r"(?m)(?:^|[ \t])(#.*)", text)
            entries = (yaml_entry(key, value, 0, literals=False) for key, value in data.items())
            yield "".join(f"{line}\n" for line in (*comments, *entries))


def revision_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def _sorted(value: object) -> object:
    """YAML puts merged keys first, whatever the order that was asked for."""
    if isinstance(value, dict):
        return {key: _sorted(value[key]) for key in sorted(value)}
    return [_sorted(item) for item in value] if isinstance(value, list) else value
