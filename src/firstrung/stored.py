"""Results that are kept as versioned JSON, and are checked when they are opened."""

import json
import math
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import BeforeValidator, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from firstrung.errors import InputError
from firstrung.files import PathLike, read_json, write_json
from firstrung.settings import describe_faults

Shape = TypeVar("Shape")
# JSON has no NaN or infinity, so they are stored as null.
MaybeFinite = Annotated[float, BeforeValidator(lambda x: math.nan if x is None else x)]


def typed(shape: type[Shape], document: Any) -> Shape:
    """A dataclass from plain JSON data, each value of its annotated type."""
    try:
        return TypeAdapter(shape).validate_json(json.dumps(document), strict=True)
    except ValidationError as error:
        raise InputError(describe_faults(error)) from None


class Stored:
    """Gives a dataclass `save` and `load`. A file must hold all that `save` writes."""

    FORMAT: ClassVar[str]
    FORMAT_VERSION: ClassVar[int] = 1

    def contents(self) -> dict[str, Any]:
        return to_jsonable_python(self, fallback=lambda array: array.tolist())

    @classmethod
    def from_contents(cls, contents: dict[str, Any]) -> Self:
        return typed(cls, contents)

    def to_dict(self) -> dict[str, Any]:
        version = {"format": self.FORMAT, "format_version": self.FORMAT_VERSION}
        return self.contents() | version

    def save(self, path: PathLike) -> None:
        write_json(self.to_dict(), path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        document = read_json(path, cls.FORMAT, cls.FORMAT_VERSION)
        try:
            result = cls.from_contents(document)
            if lacking := ", ".join(_lacking(result.contents(), document)):
                raise InputError(f"it lacks {lacking}")
        except InputError as error:
            raise InputError(f"{path}: is a damaged {cls.FORMAT}: {error}") from None
        return result


def _lacking(whole: Any, document: Any, prefix: str = "") -> Iterator[str]:
    """The keys that were filled in by a default, such as `usable`."""
    for key in whole if isinstance(whole, dict) else ():
        if key in document:
            yield from _lacking(whole[key], document[key], f"{prefix}{key}.")
        else:
            yield prefix + key
