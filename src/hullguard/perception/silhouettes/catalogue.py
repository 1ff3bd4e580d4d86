"""Builds the silhouette source that a room asks for."""

import importlib
import logging
import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from hullguard.errors import ModelError
from hullguard.perception.failures import import_extra
from hullguard.perception.inference import read_model
from hullguard.perception.silhouettes import Segmenter
from hullguard.perception.silhouettes.builtin import WEIGHTS, BuiltinSegmenter
from hullguard.perception.silhouettes.detectors.classes import Classes
from hullguard.perception.silhouettes.detectors.huggingface import HuggingFaceSegmenter
from hullguard.perception.silhouettes.detectors.ssd import SsdSegmenter
from hullguard.perception.silhouettes.detectors.yolact import YolactSegmenter
from hullguard.perception.silhouettes.detectors.yolo import YoloSegmenter
from hullguard.perception.silhouettes.mask_archive import MaskArchive
from hullguard.perception.silhouettes.mask_footage import MaskFootage
from hullguard.perception.silhouettes.mog2 import Mog2Segmenter
from hullguard.perception.silhouettes.user_class import UserSegmenter
from hullguard.room.room import Room

log = logging.getLogger("hullguard")
# Detectors keep instances down to here whatever the room's confidence, so that one mask serves a sweep.
SWEEP_FLOOR = 0.05
_DETECTORS: dict[str, Callable[[Path, Classes, float, int], Segmenter]] = {
    "yolo": YoloSegmenter,
    "yolact": YolactSegmenter,
    "ssd": SsdSegmenter,
}


def make_segmenter(room: Room) -> Segmenter:
    settings = room.settings.silhouettes
    source, model, floor = settings.source, settings.model, min(settings.confidence, SWEEP_FLOOR)
    if source == "builtin":
        return _builtin(room, _checked_weights(Path(model)) if model else WEIGHTS)
    if model is None:  # validation leaves only this one without
        return Mog2Segmenter(room)
    path = Path(model)
    match source:
        case "mog2":
            return Mog2Segmenter(room, path)
        case "masks":
            return MaskFootage(path, room) if path.is_dir() else MaskArchive(path, room)
        case "python":
            return UserSegmenter(model, room)
        case "huggingface":
            return HuggingFaceSegmenter(model, settings.classes, floor)
    return _DETECTORS[source](path, settings.classes, floor, len(room.cameras))


def _builtin(room: Room, weights: Path) -> Segmenter:
    device = room.settings.silhouettes.device
    if device == "auto":
        device = "cuda" if _has_gpu() else "cpu"
    if device == "cpu":
        return BuiltinSegmenter(room.cameras, room.grid, weights)
    batched = import_extra("hullguard.perception.silhouettes.batched", "gpu", f'device = "{device}"')
    return batched.BatchedSegmenter(room.cameras, room.grid, weights, device.removeprefix("torch-"))


def _has_gpu() -> bool:
    # Importing PyTorch takes seconds, so it is asked only where NVIDIA's driver is installed.
    if not shutil.which("nvidia-smi"):
        return False
    if find_spec("torch") and find_spec("onnx") and importlib.import_module("torch").cuda.is_available():
        return True
    log.info("The person network runs on the CPU. A GPU needs the gpu extra, and a PyTorch that can use it.")
    return False


def _checked_weights(path: Path) -> Path:
    model = read_model(path)
    takes = [port.element_type.get_type_name() for port in model.inputs]
    if takes != ["u8"] or [len(port.partial_shape) for port in model.outputs] != [4]:
        raise ModelError(
            f"{path}: not weights for the built-in network, which takes one uint8 picture and gives one map. "
            "For another kind of model, name its source, as in yolo:FILE."
        )
    return path
