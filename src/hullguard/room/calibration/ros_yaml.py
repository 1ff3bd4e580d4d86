"""The YAML files of the ROS world: Kalibr's camera chain, and `camera_info`, which holds a lens alone."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent

from hullguard.core.files import expecting, read_text
from hullguard.errors import CalibrationError
from hullguard.geometry.lens import Lens
from hullguard.room.calibration.record import MAX_DEPTH, MAX_VALUES, Fields, camera_from

_FISHEYE = {"none": False, "radtan": False, "plumb_bob": False, "rational_polynomial": False, "equidistant": True}


def _read_yaml(path: Path) -> Any:
    # OpenVINS starts Kalibr's files with OpenCV's header, which is not YAML.
    text = re.sub(r"\A%YAML:.*", "", read_text(path, 2**20))
    try:
        _check_limits(text, path)
        return YAML(typ="safe").load(text)
    except YAMLError as error:
        mark = error.problem_mark if isinstance(error, MarkedYAMLError) else None
        raise CalibrationError(
            f"{path}: not valid YAML{f' at line {mark.line + 1}' if mark else ''}. "
            "Look for a tab, a wrong indent, an open bracket, a tag or a key that is there twice."
        ) from None


def _check_limits(text: str, path: Path) -> None:
    """Before anything is built. An alias counts as all that it stands for."""
    count, opened, sizes = 0.0, [], dict[str, float]()
    for event in YAML(typ="safe").parse(text):
        count += sizes.get(event.anchor, 1) if isinstance(event, AliasEvent) else 1
        if isinstance(event, CollectionStartEvent):
            opened.append((event.anchor, count - 1))
            sizes[event.anchor] = math.inf  # it may not hold itself
        elif isinstance(event, CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        if len(opened) > MAX_DEPTH:
            raise CalibrationError(f"{path}: nested too deeply. The limit is {MAX_DEPTH} levels.")
        if count > MAX_VALUES:
            raise CalibrationError(f"{path}: holds more than the limit of {MAX_VALUES:,} values. Is it the right file?")
        if re.fullmatch(r"[-+]?(0x[\da-fA-F_]{30,}|(0[ob])?[\d_:]{30,})", getattr(event, "value", "")):
            raise CalibrationError(f"{path}: line {event.start_mark.line + 1} holds too large a number.")


def _is_fisheye(model: str, path: Path) -> bool:
    if model not in _FISHEYE:
        raise CalibrationError(f"{path}: the lens model {model!r} is not supported. Use one of {', '.join(_FISHEYE)}.")
    return _FISHEYE[model]


def kalibr_fields(path: Path) -> list[Fields]:
    """In the frame of the first camera."""
    cameras, pose = [], np.eye(4)
    with expecting(path, "a Kalibr camera chain"):
        for number, (name, camera) in enumerate(_read_yaml(path).items()):
            if camera["camera_model"] != "pinhole":
                raise CalibrationError(f"{path}: {name} is {camera['camera_model']!r}; only pinhole is supported.")
            pose = np.array(camera["T_cn_cnm1"], float) @ pose if number else pose
            fx, fy, cx, cy = camera["intrinsics"]
            lens = {"size": camera["resolution"], "matrix": [fx, 0, cx, 0, fy, cy, 0, 0, 1]}
            lens |= {
                "distortions": camera["distortion_coeffs"],
                "fisheye": _is_fisheye(camera["distortion_model"], path),
            }
            cameras.append({"name": name, **lens, "rotation": pose[:3, :3], "translation": pose[:3, 3]})
    return cameras


def read_camera_info(path: Path) -> Lens:
    """For the raw picture, not the rectified one."""
    with expecting(path, "a ROS camera_info file"):
        info = _read_yaml(path)
        fields = {
            "size": (info["image_width"], info["image_height"]),
            "matrix": info["camera_matrix"]["data"],
            "distortions": info["distortion_coefficients"]["data"],
            "fisheye": _is_fisheye(info.get("distortion_model", "plumb_bob"), path),
        }
    return camera_from({"name": "lens", **fields, "rotation": [0, 0, 0], "translation": [0, 0, 0]}, path, "").lens
