"""Finds the calibration and the footage in a folder that does not list them."""

from collections.abc import Sequence
from pathlib import Path

from hullguard.core.files import name_parts, natural_order
from hullguard.errors import RoomError

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".ts", ".wmv"}
VIDEO_SUFFIXES |= {".h264", ".264", ".h265", ".265", ".hevc"}  # raw streams
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
# Where Pose2Sim, Anipose and FreeMoCap keep them.
FOOTAGE_FOLDERS = (".", "videos", "videos-raw", "synchronized_videos")


def listing(folder: Path) -> list[Path]:
    """In natural order, without hidden files such as the `._cam1.mp4` that macOS leaves."""
    try:
        entries = list(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        raise RoomError(f"{folder}: {error.strerror}.") from None
    return sorted((path for path in entries if not path.name.startswith(".")), key=lambda p: natural_order(p.name))


def images_in(folder: Path) -> list[Path]:
    return [path for path in listing(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


def find_calibration(folder: Path) -> Path:
    tomls = [p for place in (folder, folder / "calibration") for p in listing(place) if p.suffix.lower() == ".toml"]
    others = ("room.toml", "config.toml", "pyproject.toml")
    found = [p for p in tomls if "calib" in p.stem.lower()] or [p for p in tomls if p.name.lower() not in others]
    found = found or [*folder.glob("calibration_*.json"), *folder.glob("intri.yml")]
    if len(found) == 1:
        return found[0]
    problem = f"several calibrations ({', '.join(p.name for p in found)})" if found else "no calibration.toml"
    raise RoomError(f'{folder}: {problem}. Name one in a room.toml: calibration = "FILE".')


def same_name(name: str, candidates: Sequence[str]) -> list[str]:
    """The candidates that mean `name`: to the letter, or else apart from case, separators and leading zeros."""
    return [name] if name in candidates else [other for other in candidates if name_parts(other) == name_parts(name)]


def find_footage(folder: Path, cameras: Sequence[str], calibration: Path | None) -> dict[str, Path]:
    """Each camera's video or image folder, by name; empty where the folder holds none.

    `calibration` is given where `cameras` are all of its cameras, so that footage left over lacks a calibration.
    """
    for place in FOOTAGE_FOLDERS:
        footage = [
            path
            for path in listing(folder / place)
            if path.suffix.lower() in VIDEO_SUFFIXES or (path.is_dir() and images_in(path))
        ]
        matches = {camera: _named_after(camera, footage) for camera in cameras}
        if any(matches.values()):
            return _one_each(matches, footage, folder / place, calibration)
    return {}


def _stem(path: Path) -> str:
    return path.name if path.is_dir() else path.stem


def _named_after(camera: str, footage: list[Path]) -> list[Path]:
    if same := same_name(camera, [_stem(path) for path in footage]):
        return [path for path in footage if _stem(path) in same]
    # `take3-cam1.mp4` is cam1's; so is Anipose's `take3-camA.avi` for a camera named A.
    # Pose2Sim names a camera after its calibration folder, so `cam01.mp4` is also `int_cam01_img`'s.
    own = name_parts(camera)
    stems = {path: name_parts(_stem(path)) for path in footage}
    return [p for p, s in stems.items() if _holds(s, own) or _holds(s, name_parts(f"cam{camera}")) or _holds(own, s)]


def _holds(whole: tuple[str | int, ...], part: tuple[str | int, ...]) -> bool:
    conclusive = any(isinstance(word, str) and len(word) > 1 for word in part)  # a bare number turns up in any name
    return conclusive and any(whole[start : start + len(part)] == part for start in range(len(whole)))


def _one_each(
    matches: dict[str, list[Path]], footage: list[Path], folder: Path, calibration: Path | None
) -> dict[str, Path]:
    advice = "or list the cameras to use under [cameras] in a room.toml"
    for camera, paths in matches.items():
        if not paths:
            raise RoomError(f"{folder}: no video or image folder for camera {camera!r}. Add {camera}.mp4, {advice}.")
        if len(paths) > 1 or sum(paths == others for others in matches.values()) > 1:
            names = " and ".join(path.name for path in paths)
            raise RoomError(f"{folder}: can't tell if {names} belongs to camera {camera!r}. Rename it, {advice}.")
    paired = {camera: paths[0] for camera, paths in matches.items()}
    patterns = {_pattern(path) for path in paired.values()}
    for path in footage:
        if calibration and path not in paired.values() and _pattern(path) in patterns:
            raise RoomError(f"{path}: {calibration.name} has no camera of this name. Calibrate it, {advice}.")
    return paired


def _pattern(path: Path) -> tuple[str | int, ...]:
    """A name without its numbers. Footage is named alike; other videos in the folder are not our concern."""
    return tuple(part if isinstance(part, str) else 0 for part in name_parts(_stem(path)))
