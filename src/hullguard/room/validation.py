"""Turns parsed files into typed values, with messages that say what to mend."""

import difflib
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from hullguard.errors import HullguardError, RoomError

MAX_SPAN_M = 100.0
MAX_NUMBER = 1e15  # up to here a float holds every whole number, and no square overflows
MAX_COORDINATE = 1e7
Unit = Literal["m", "cm", "mm", "in"]
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
Model = TypeVar("Model", bound=BaseModel)
# Strict, since `true` is no length.
Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-MAX_NUMBER, le=MAX_NUMBER)]
Coordinate = Annotated[Number, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Vector = tuple[Coordinate, Coordinate, Coordinate]


def _check_box(box: tuple[Vector, Vector]) -> tuple[Vector, Vector]:
    spans = [high - low for low, high in zip(*box, strict=True)]
    if min(spans) <= 0:
        raise ValueError("give the lowest corner first, then the highest: [[x, y, z], [x, y, z]]")
    if max(spans) > MAX_SPAN_M:
        raise ValueError(f"spans {max(spans):g} m, over the limit of {MAX_SPAN_M:g}. Is it in millimetres? Use metres")
    return box


Box = Annotated[tuple[Vector, Vector], AfterValidator(_check_box)]


def checked_path(path: Path) -> Path:
    """With `~` expanded. The system can at least look for what comes back."""
    if "\0" in str(path):
        raise ValueError("a path can't hold a NUL character")
    path = Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own raises for an unknown user
    if len(bytes(path)) > 4000 or any(len(os.fsencode(part)) > 255 for part in path.parts):
        raise ValueError("the path is too long: the limit is 255 bytes for a name, and 4,000 in all")
    if str(path).startswith("~"):
        raise ValueError(f"{path}: there is no user {path.parts[0][1:]!r}. Your own home folder is ~/")
    return path


def beside_the_file(path: Path | str, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path()
    found = folder / checked_path(Path(str(path).replace("\\", "/")))
    try:
        found.stat()
    except OSError as error:
        absent = isinstance(error, FileNotFoundError)
        raise ValueError(f"{found} does not exist" if absent else f"{found}: {error.strerror}") from None
    return found


ExistingPath = Annotated[Path, AfterValidator(beside_the_file)]


def misspelling(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word that was probably meant."""
    return next(iter(difflib.get_close_matches(word.lower().strip(), list(known), 1, cutoff)), None)


class Table(BaseModel):
    """A table of the room file. An unknown key is an error: a misspelt limit must not pass in silence."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, value: Any) -> Any:
        value = cls.from_shorthand(value)
        for key in value if isinstance(value, dict) else ():
            if key not in cls.model_fields:
                meant = misspelling(key := str(key)[:80], cls.model_fields)
                advice = f"Did you mean {meant!r}?" if meant else f"Choose from {', '.join(cls.model_fields)}"
                raise ValueError(f"unknown key {key!r}. {advice}")
        return value

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return value


def validate(
    model: type[Model], data: Any, path: Path, where: str = "", error_type: type[HullguardError] = RoomError
) -> Model:
    try:
        return model.model_validate(data, context={"folder": path.parent})
    except ValidationError as error:
        raise error_type(f"{path}: {_describe(error.errors()[0], where)}") from None


_WORDING = {
    "missing": "is missing",
    "finite_number": "is NaN or infinite, and must be a finite number",
    "too_short": "has {actual_length} entries, and needs at least {min_length}",
    "too_long": "has more than the {max_length} entries that it takes",
    "tuple_type": "should be a list, in square brackets",
    **dict.fromkeys(("model_type", "dict_type"), "should be a table"),
    **dict.fromkeys(("path_type", "string_type"), "should be text, in quotes"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "should be true or false"),
    "float_type": "should be a number, without quotes or a unit",
    "int_type": "should be a whole number, without quotes or a point",
}


def _describe(problem: ErrorDetails, where: str) -> str:
    place = where + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    message = _WORDING.get(problem["type"], "").format_map(problem.get("ctx", {}))
    message = message or problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    huge = isinstance(given := problem["input"], int | float) and MAX_NUMBER < abs(given) < math.inf
    if huge or "int_max_str_digits" in message:
        message = "is too large a number"
    message = message if message.endswith("?") else f"{message}."
    return f"{place.lstrip('.')}: {message}" if place else message
