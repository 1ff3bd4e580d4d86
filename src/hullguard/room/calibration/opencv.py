"""OpenCV FileStorage: a file for each camera, or EasyMocap's pair of files for all."""

import re
from pathlib import Path
from typing import Any

import cv2

from hullguard.core.files import expecting, read_text
from hullguard.errors import CalibrationError
from hullguard.room.calibration.record import MAX_DEPTH, MAX_VALUES, Fields
from hullguard.room.discovery import listing

SUFFIXES = (".xml", ".yml", ".yaml")
EASYMOCAP = ("intri.yml", "extri.yml")
# OpenCV fixes no names, so these are the ones in use.
_NAMES = {
    "matrix": r"k|mtx|cameramatrix|intrinsics?(matrix)?",
    "distortions": r"d|dist\w*",
    "rotation": r"r|rvecs?|rot\w*",
    "translation": r"t|tvecs?|trans\w*",
}


def _read_storage(path: Path) -> dict[str, Any]:
    def plain(node: cv2.FileNode, depth: int = 1) -> Any:
        if depth > MAX_DEPTH or (node.isSeq() and node.size() > MAX_VALUES):
            raise too_much
        if node.isSeq():
            return [plain(node.at(number), depth + 1) for number in range(node.size())]
        return node.mat() if node.isMap() else node.string() if node.isString() else node.real()

    text = read_text(path, 4 * 2**20)
    too_much = CalibrationError(f"{path}: nested too deeply, or over the limit of {MAX_VALUES:,} entries.")
    # OpenCV's parser recurses until the process crashes, and each level takes one of these marks.
    if len(re.findall(r"[\[{<:]|-(?![\d.])", text)) > MAX_VALUES:
        raise too_much
    if re.search(r"(?<![\w.\"])\d{19,}(?![\w.])", text):  # OpenCV would wrap it round
        raise CalibrationError(f"{path}: holds too large a number.")
    try:
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        return {key: plain(storage.getNode(key)) for key in storage.root().keys()}  # noqa: SIM118
    except (cv2.error, SystemError):
        raise CalibrationError(f"{path}: not a whole OpenCV FileStorage file.") from None


def easymocap_fields(folder: Path) -> list[Fields]:
    lenses, poses = (_read_storage(folder / name) for name in EASYMOCAP)
    cameras = []
    with expecting(folder / EASYMOCAP[0], "an EasyMocap calibration"):
        for name in (f"{name:g}" if isinstance(name, float) else name for name in lenses.get("names", [])):
            found = {"matrix": lenses.get(f"K_{name}"), "distortions": lenses.get(f"dist_{name}")}
            found |= {"rotation": poses.get(f"R_{name}"), "translation": poses.get(f"T_{name}")}
            if lenses.get(f"W_{name}", 0) > 0:
                found["size"] = lenses[f"W_{name}"], lenses.get(f"H_{name}")
            cameras.append({"name": name, **{key: value for key, value in found.items() if value is not None}})
    return cameras


def storage_fields(path: Path) -> list[Fields]:
    """From one file, or from a folder of NAME.xml, or of NAME/ with one file in each."""
    if not path.is_dir():
        return [_camera(path, path.stem)]
    cameras = []
    for entry in listing(path):
        files = [file for file in (listing(entry) if entry.is_dir() else [entry]) if file.suffix.lower() in SUFFIXES]
        if len(files) > 1:
            raise CalibrationError(f"{entry}: holds several calibrations. Keep one in each camera's folder.")
        cameras += [_camera(file, entry.name if entry.is_dir() else entry.stem) for file in files]
    return cameras


def _camera(path: Path, name: str) -> Fields:
    stored = {key.lower().replace("_", ""): value for key, value in _read_storage(path).items()}
    fields: Fields = {"name": name, "fisheye": stored.pop("fisheyemodel", stored.pop("fisheye", False))}
    for field, pattern in _NAMES.items():
        keys = [key for key, value in stored.items() if re.fullmatch(pattern, key) and not isinstance(value, str)]
        if len(keys) > 1:
            raise CalibrationError(f"{path}: both {' and '.join(keys)} could be the {field}. Keep one.")
        if keys:
            fields[field] = stored[keys[0]]
    return fields | ({"size": (stored["imagewidth"], stored.get("imageheight"))} if "imagewidth" in stored else {})
