"""The `[silhouettes]` table of the room file. docs/silhouettes.md explains it."""

import re
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, ValidationInfo, field_validator

from hullguard.room.validation import Number, Table, beside_the_file, misspelling, validate


class _Kind(NamedTuple):
    confidence: float  # the default
    example: str | None = None  # of a model, where the source can't do without one
    knows_classes: bool = False


SOURCES = {
    "builtin": _Kind(0.35),
    "yolo": _Kind(0.25, "yolov8n-seg.onnx", knows_classes=True),
    "yolact": _Kind(0.15, "yolact.onnx", knows_classes=True),
    "ssd": _Kind(0.3, "ssd_mobilenet_v3.tflite", knows_classes=True),
    "huggingface": _Kind(0.5, "facebook/detr-resnet-50", knows_classes=True),
    "mog2": _Kind(0.5),
    "masks": _Kind(0.5),
    "python": _Kind(0.5, "my_source.py:MySource"),
}
PEOPLE = ("person",)


class SilhouetteSettings(Table):
    """A key that is absent or None takes the default of the source."""

    source: str = "builtin"
    model: str | None = Field(default=None, validate_default=True)  # a name, or a path made absolute
    classes: tuple[str | int, ...] = PEOPLE
    confidence: Annotated[Number, Field(gt=0, lt=1)] = SOURCES["builtin"].confidence
    device: str = "auto"

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, str):
            source, _, model = value.partition(":")
            value = {"source": source, "model": model or None}
        if not isinstance(value, dict):
            return value
        config = {key: entry for key, entry in value.items() if entry is not None}
        return {"confidence": SOURCES.get(str(config.get("source")), SOURCES["builtin"]).confidence, **config}

    @field_validator("source")
    @classmethod
    def _check_source(cls, source: str) -> str:
        if source not in SOURCES:
            meant = misspelling(source, SOURCES)
            advice = f"Did you mean {meant!r}?" if meant else f"Write KIND or KIND:MODEL, with {', '.join(SOURCES)}"
            raise ValueError(f"unknown source {source!r}. {advice}")
        return source

    @field_validator("model")
    @classmethod
    def _locate_model(cls, model: str | None, info: ValidationInfo) -> str | None:
        if (source := info.data.get("source")) is None:
            return model  # the source's own error is the one to report
        if not model:
            if example := SOURCES[source].example:
                raise ValueError(f'{source} needs a model, as in "{source}:{example}"')
            return str(beside_the_file("masks.npz", info).absolute()) if source == "masks" else None
        if source == "python":
            module, _, name = model.rpartition(":")
            if not (module and name.isidentifier()):
                raise ValueError(f"{model!r} is neither FILE.py:Class nor module:Class")
            return f"{beside_the_file(module, info).absolute()}:{name}" if module.endswith(".py") else model
        try:
            return str(beside_the_file(model, info).absolute())
        except ValueError:
            if source == "huggingface" and model[0].isalnum() and model.count("/") <= 1:
                return model  # a name on the hub
            raise

    @field_validator("device")
    @classmethod
    def _check_device(cls, device: str, info: ValidationInfo) -> str:
        device = device.strip().lower()
        if not re.fullmatch(r"auto|cpu|torch-cpu|cuda(:\d+)?", device):
            raise ValueError('should be "auto", "cpu", "cuda", "cuda:1" and so on, or "torch-cpu"')
        if device != "auto" and info.data.get("source", "builtin") != "builtin":
            raise ValueError("only the built-in network has a choice of device")
        return device

    @field_validator("classes", mode="before")
    @classmethod
    def _check_classes(cls, classes: Any, info: ValidationInfo) -> Any:
        listed = tuple(classes) if isinstance(classes, list | tuple) else ()
        if not listed or not all(type(entry) is str or (type(entry) is int and entry >= 0) for entry in listed):
            raise ValueError('should be a list of names or numbers, such as ["person", "dog"]')
        source = info.data.get("source")
        if source and listed != PEOPLE and not SOURCES[source].knows_classes:
            able = ", ".join(name for name, kind in SOURCES.items() if kind.knows_classes)
            raise ValueError(f"{source} can't tell classes apart. These sources can: {able}")
        return listed


def silhouette_override(spec: str) -> dict[str, Any]:
    """A command line's `KIND:MODEL`, as a table for `Room.load` that replaces every key of the room file's."""
    if spec.rstrip(":") == "masks":  # the room's own masks.npz, which only `Room.load` can look for
        return dict.fromkeys(SilhouetteSettings.model_fields) | {"source": "masks"}
    # Paths are taken beside the "file", so that one stands in the working directory.
    return validate(SilhouetteSettings, spec, Path("--silhouettes")).model_dump()
