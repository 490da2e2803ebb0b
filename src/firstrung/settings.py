"""What every group of settings is made from.

A group is defined once, beside the code that it steers, in a module that imports
nothing heavy. The workflow's config, the commands and the Python API all use it.
"""

from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
)

from firstrung.errors import InputError

if TYPE_CHECKING:  # So that mypy goes on checking each group's arguments.
    from pydantic._internal._model_construction import ModelMetaclass as _Checked
else:

    class _Checked(type(BaseModel)):
        """Steers `Group(...)`. An `__init__` would also be run for each nested group,
        and the fault would then lose its full key."""

        def __call__(cls, *values, **named):
            first = dict(zip(cls.model_fields, values, strict=False))
            if len(first) < len(values):
                raise TypeError(f"{cls.__name__} has only {len(first)} settings")
            try:
                return super().__call__(**first, **named)
            except ValidationError as error:
                raise InputError(describe_faults(error)) from None


class Section(BaseModel, metaclass=_Checked):
    """A group of settings. An attribute's docstring is its entry in the manual.

    Settings are given by name or in order, and a wrong one raises an `InputError`. A
    Quantity is converted where the setting is marked `in_unit`, and else refused.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def replace(self, **changes: Any) -> Self:
        """A copy with other values, which are checked."""
        return type(self)(**{**dict(self), **changes})


def without_unit(value: Any, unit: str) -> Any:
    """A number or a sequence of them, with any Quantity converted to `unit`."""
    if isinstance(value, list | tuple):
        return tuple(without_unit(part, unit) for part in value)
    if getattr(value, "unit", None) is None:
        return value
    try:
        return value.to(unit).value.tolist()
    except ValueError:
        raise InputError(f"{value} cannot be converted to {unit}") from None


def in_unit(unit: str) -> BeforeValidator:
    """Marks a number, or a pair, as in `Annotated[float, in_unit("mas")]`."""
    return BeforeValidator(lambda value: without_unit(value, unit))


def describe_faults(error: ValidationError) -> str:
    """Each wrong setting and why, in one line."""
    return "; ".join(map(_describe, error.errors()))


def _describe(fault: Any) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"unknown key {key}"
    message = fault["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message


def _ascending(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError("the first number must be less than the second")
    return pair


def _brighter_first(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError("must be two magnitudes, the brighter first")
    return pair


def _checked_file(path: str, info: ValidationInfo) -> str:
    if check := (info.context or {}).get("check_file"):
        check(path)
    return path


Range = Annotated[tuple[float, float], AfterValidator(_ascending)]
MagRange = Annotated[
    tuple[float, float], AfterValidator(_brighter_first), in_unit("mag")
]
Mag = Annotated[float, in_unit("mag")]
Mas = Annotated[float, in_unit("mas")]
# A file of the user's. The workflow checks each at load, and follows its content.
File = Annotated[str, AfterValidator(_checked_file)]
# Names become parts of file names.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
