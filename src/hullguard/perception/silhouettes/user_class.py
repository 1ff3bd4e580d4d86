"""A user's own source, named as `FILE.py:Class` or `module:Class`."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from hullguard.core.arrays import Mask
from hullguard.core.observation import Frame
from hullguard.errors import ModelError
from hullguard.perception.failures import reported
from hullguard.perception.silhouettes.detectors.instances import mask_values
from hullguard.room.room import Room


class UserSegmenter:
    """Checks all that the class returns."""

    def __init__(self, name: str, room: Room) -> None:
        self._name = name
        module_name, _, class_name = name.rpartition(":")
        with reported(name, "can't be imported"):
            module = _import(module_name)
        source_class: Any = getattr(module, class_name, None)
        if not callable(getattr(source_class, "segment", None)):
            raise ModelError(f"{module_name}: has no class {class_name} with a method segment(self, frames).")
        with reported(name, "can't be built"):
            wants_room = "room" in inspect.signature(source_class).parameters
            self._source = source_class(room=room) if wants_room else source_class()

    def segment(self, frames: Sequence[Frame]) -> list[Mask]:
        with reported(self._name, "segment() failed"):
            masks = [np.asarray(mask) for mask in self._source.segment(frames)]
        if len(masks) != len(frames):
            raise ModelError(f"{self._name}: gave {len(masks)} masks for {len(frames)} frames.")
        return [self._checked(mask) for mask in masks]

    def _checked(self, mask: Any) -> Mask:
        if mask.ndim == 2 and mask.size:
            if mask.dtype == np.uint8:
                return mask.copy()  # the class may reuse its array for the next frame
            if mask.dtype.kind in "bf" and ((mask >= 0) & (mask <= 1)).all():
                return mask_values(mask.astype(np.float32))
        raise ModelError(
            f"{self._name}: a mask must be (height, width) of uint8, bool, or floats from 0 to 1 without NaN. "
            f"It gave {mask.dtype} {mask.shape}."
        )


def _import(name: str) -> ModuleType:
    if not name.endswith(".py"):
        return importlib.import_module(name)
    # A prefix keeps a file such as `random.py` from replacing the module of that name.
    spec = importlib.util.spec_from_file_location(f"hullguard_source_{Path(name).stem}", name)
    assert spec and spec.loader  # true of every name that ends in .py
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
