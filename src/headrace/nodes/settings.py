"""Settings as users write them: with parameters, and with what YAML makes of plain words."""

import re
from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from headrace.errors import HeadraceError, check_unicode, shortened, unknown
from headrace.formula import Parameters
from headrace.formula.parameters import REFERENCE
from headrace.plan.values import text_of

# Marks text that keeps its ${references}, which its own parser then reads as values.
_CODE = object()
_JARGON = re.compile(
    r"^(Input|String|List|Dictionary|Value) |( or instance of| after validation|, unable|, got).*"
)

Formula = Annotated[str, _CODE]
Query = Annotated[str, _CODE]
Name = Annotated[str, Field(min_length=1)]
Character = Annotated[
    str,
    Field(min_length=1, max_length=1, pattern=r"[^\r\n]"),
    BeforeValidator(lambda text: "\t" if text in ("tab", r"\t") else text),
]


class SettingsError(HeadraceError):
    """Settings that are not valid: each fault with the keys that lead to it."""

    def __init__(self, faults: list[tuple[tuple[str | int, ...], str]]) -> None:
        super().__init__("\n".join(message for _, message in faults))
        self.faults = faults


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def read(cls, raw: Any, parameters: Parameters | None = None) -> Self:
        """Validate, with references filled in if there are parameters."""
        try:
            return cls.model_validate(raw, context=parameters)
        except ValidationError as error:
            raise SettingsError(list(_faults(cls, error.errors()))) from None

    @model_validator(mode="before")
    @classmethod
    def _prepare(cls, raw: Any, info: ValidationInfo) -> Any:
        if not isinstance(raw, dict):
            return raw
        fields = cls.model_fields
        return {
            key: _prepared(value, fields[key].rebuild_annotation(), info.context)
            if key in fields
            else value
            for key, value in raw.items()
            # A key with nothing after it is a setting not yet filled in.
            if value is not None or key not in fields
        }


def _prepared(value: Any, annotation: Any, parameters: Parameters | None) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _prepared(value, arguments[0], None if _CODE in arguments else parameters)
    if origin in (Union, UnionType):
        return _prepared(value, next(a for a in arguments if a is not NoneType), parameters)
    if origin is list:
        items = value if isinstance(value, list | tuple) else [value]
        return [_prepared(item, arguments[0], parameters) for item in items]
    if annotation is Any and isinstance(value, list | tuple):
        return [_prepared(item, Any, parameters) for item in value]
    if isinstance(value, dict) and (origin is dict or annotation is Any):
        key_type, item_type = arguments or (str, Any)
        return {
            _prepared(key, key_type, parameters): _prepared(item, item_type, parameters)
            for key, item in value.items()
        }
    if isinstance(value, str):
        check_unicode(value)
    if isinstance(value, str) and parameters and "${" in value:
        if annotation is Any and re.fullmatch(REFERENCE, value):
            return parameters.value(value).value
        return parameters.fill(value)
    is_single = not isinstance(value, list | tuple | dict | None)
    return text_of(value) if annotation is str and is_single else value


def _faults(
    model: type[Settings], errors: list[ErrorDetails]
) -> Iterator[tuple[tuple[str | int, ...], str]]:
    # A misspelt setting is unknown and missing at once; the first says it all.
    misspelt = {error["loc"][:-1] for error in errors if error["type"] == "extra_forbidden"}
    for error in errors[:20]:
        keys = error["loc"]
        name = ".".join(str(key + 1 if isinstance(key, int) else key) for key in keys)
        if error["type"] == "extra_forbidden":
            yield keys, str(unknown("setting", str(keys[-1]), _fields_at(model, keys[:-1])))
        elif error["type"] == "missing":
            if keys[:-1] not in misspelt:
                yield keys, f'the setting "{name}" is not filled in'
        else:
            rule = _JARGON.sub("", error["msg"])
            rule = rule.replace("a valid dictionary", "a mapping of keys to values")
            given = f", but is {shortened(text_of(error['input']))}" if error["input"] else ""
            if error["type"] == "string_type" and isinstance(error["input"], list | dict):
                given += "\n  In YAML, text that starts with [ or { needs quotes around it."
            yield keys, f'the setting "{name}" {rule}{given}' if name else f"the settings {rule}"


def _fields_at(annotation: Any, keys: tuple[str | int, ...]) -> list[str]:
    for key in keys:
        is_item = isinstance(key, int)
        annotation = get_args(annotation)[0] if is_item else annotation.model_fields[key].annotation
    return list(annotation.model_fields)
