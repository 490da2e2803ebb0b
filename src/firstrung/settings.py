"""What every group of settings is made from.

A group is defined once, beside the code that it steers, in a module that imports
nothing heavy. The workflow's config, the commands and the Python API all use it.
"""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError


class Section(BaseModel):
    """A group of settings. An attribute's docstring is its entry in the manual."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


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


Range = Annotated[tuple[float, float], AfterValidator(_ascending)]
# Names become parts of file names.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
