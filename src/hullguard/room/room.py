"""A room, loaded and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from hullguard.core.arrays import Mask, Size
from hullguard.core.files import expecting, natural_order, read_toml
from hullguard.errors import RoomError, printable
from hullguard.room.calibration.formats import CalibrationFile, Conventions
from hullguard.room.calibration.sanity import check_rig
from hullguard.room.camera import Camera
from hullguard.room.camera_settings import CameraSettings
from hullguard.room.discovery import find_calibration, find_footage, same_name
from hullguard.room.grid import Grid
from hullguard.room.obstacle import Obstacle, load_obstacles
from hullguard.room.robot import Robot
from hullguard.room.robot_sanity import checked_robot
from hullguard.room.ros_settings import WATCHDOG_S
from hullguard.room.safety_settings import WALKING_M_PER_S
from hullguard.room.settings import RoomSettings
from hullguard.room.silhouette_settings import SilhouetteSettings
from hullguard.room.validation import validate

MIN_CAMERAS, MAX_CAMERAS = 2, 16
MAX_VOXELS = 20_000_000
MAX_ROBOTS, MAX_OBSTACLES, MAX_ZONES, MAX_CORNERS = 32, 500, 256, 1000
MAX_NAME = 200


@dataclass(frozen=True, eq=False)
class Room:
    path: Path  # the room file, or the folder where there is none
    cameras: tuple[Camera, ...] = field(repr=False)  # in natural order of their names
    grid: Grid
    settings: RoomSettings = field(repr=False)  # `cameras` in it has an entry for each camera
    obstacles: tuple[Obstacle, ...] = field(default=(), repr=False)
    robots: tuple[Robot, ...] = field(default=(), repr=False)
    replayed: bool = field(default=False, repr=False)  # from a recording, which opens whatever is refused by now

    @classmethod
    def load(cls, path: str | PathLike[str], **overrides: Any) -> "Room":
        """Read a room file or a folder. Keyword arguments replace keys of the file, and merge into its tables."""
        path = Path(path)
        with expecting(path, "a room"):
            path.stat()
            if (path / "room.toml").is_file():
                path /= "room.toml"
        file = path / "room.toml" if path.is_dir() else path
        config = {} if path.is_dir() else read_toml(path)
        if isinstance(config.get("silhouettes"), str):  # a shorthand has no keys to merge with
            config["silhouettes"] = SilhouetteSettings.from_shorthand(config["silhouettes"])
        settings = validate(RoomSettings, _merged(config, overrides), file)
        calibration = settings.calibration or find_calibration(file.parent)
        cameras = _chosen(settings, path, calibration)
        settings = settings.model_copy(
            update={"calibration": calibration, "cameras": _with_footage(settings, cameras, file.parent, calibration)}
        )
        bounds = check_rig(cameras, np.array(settings.bounds_m) if settings.bounds_m else None, calibration)
        return cls._furnished(path, cameras, Grid.covering(bounds[0], bounds[1], settings.voxel_m), settings)

    @classmethod
    def of(cls, folder: Path, cameras: Sequence[Camera], /, **keys: Any) -> "Room":
        """A room without footage, from cameras in memory and keys of the room file, which must include `bounds_m`."""
        listed: dict[str, Any] = {"cameras": {camera.name: {} for camera in cameras}}
        settings = validate(RoomSettings, _merged(listed, keys), folder / "room.toml")
        if settings.bounds_m is None:
            raise RoomError(f"{folder}: bounds_m is missing.")
        return cls._furnished(folder, _in_order(cameras), Grid.covering(*settings.bounds_m, settings.voxel_m), settings)

    @classmethod
    def _furnished(cls, path: Path, cameras: tuple[Camera, ...], grid: Grid, settings: RoomSettings) -> "Room":
        for what, count, most in (
            ("robots", len(settings.robots), MAX_ROBOTS),
            ("obstacles", len(settings.obstacles), MAX_OBSTACLES),
            ("zones", len(settings.zones), MAX_ZONES),
            *((f"corners of zone {zone.name!r}", len(zone.polygon_m or ()), MAX_CORNERS) for zone in settings.zones),
        ):
            if count > most:
                raise RoomError(f"{path}: {count:,} {what} are over the limit of {most:,}.")
        obstacles = load_obstacles(settings.obstacles, grid, path)
        return cls(path, cameras, grid, settings, obstacles, tuple(checked_robot(r, grid) for r in settings.robots))

    def with_cameras(self, names: Sequence[str]) -> "Room":
        settings = self.settings.model_copy(update={"cameras": {name: self.settings.cameras[name] for name in names}})
        return replace(self, cameras=tuple(c for c in self.cameras if c.name in names), settings=settings)

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    @property
    def streams(self) -> bool:
        """Whether Hullguard itself reads live cameras."""
        return any(camera.stream or camera.remote for camera in self.settings.cameras.values())

    @property
    def link_delay_s(self) -> float:
        """How long after a verdict has expired a robot may still act on it, by the slowest of the room's links."""
        settings = self.settings
        return max(
            settings.link_delay_s,
            settings.modbus.watchdog_s if settings.modbus else 0,
            WATCHDOG_S if settings.ros else 0,
        )

    @property
    def walking_m_per_s(self) -> float:
        """How fast people may move: the highest speed that any robot's separation assumes, and at least a walk."""
        terms = [its for robot in self.settings.robots for its in (robot.separation, robot.patient_mode) if its]
        return max([WALKING_M_PER_S, *(its.human_speed_m_per_s for its in terms)])

    @property
    def live(self) -> bool:
        return self.settings.live or self.streams

    def __post_init__(self) -> None:
        if self.live and self.settings.stills:
            raise RoomError(f"{self.path}: a live room can't have stills = true.")
        if self.grid.size > MAX_VOXELS:
            raise RoomError(
                f"{self.path}: {self.grid.size:,} voxels are over the limit of {MAX_VOXELS:,}. "
                "Raise voxel_m or narrow bounds_m."
            )
        if len({robot.name for robot in self.robots}) < len(self.robots):
            raise RoomError(f"{self.path}: two robots have the same name. Give each its own `name`.")
        for camera in self.cameras:
            for outline in self.settings.cameras[camera.name].ignore_px:
                if np.max(outline) <= 1 or (np.min(outline, axis=0) >= camera.size_wh).any():
                    raise RoomError(f"{self.path}: {camera.name}.ignore_px must be pixels of the calibrated picture.")
        if (self.settings.vote.min_cameras or 0) > len(self.cameras):
            raise RoomError(f"{self.path}: vote.min_cameras is more than the room's {len(self.cameras)} cameras.")
        if self.replayed:
            return
        if self.settings.method == "vote" and (self.live or self.settings.ros or self.settings.modbus):
            raise RoomError(
                f'{self.path}: method = "vote" forgets anyone whom the cameras miss, so it can\'t be used with live '
                'cameras, [ros] or [modbus]. Use the default, "fusion", or vote on recorded footage without a link.'
            )
        if self.live and (virtual := [robot.name for robot in self.settings.robots if robot.virtual]):
            raise RoomError(f"{self.path}: {virtual[0]!r} is virtual, which only a robot in recorded footage can be.")
        named: dict[str, Sequence[Any]] = {"camera": self.cameras, "zone": self.settings.zones, "robot": self.robots}
        named["link"] = tuple(link for robot in self.robots for link in robot.links)
        named["joint"] = tuple(joint for robot in self.robots for joint in robot.joints)
        for kind, name in ((kind, its.name) for kind, those in named.items() for its in those):
            if len(name) > MAX_NAME or printable(name) != name:
                raise RoomError(
                    f"{self.path}: rename the {kind} {name[:MAX_NAME]!r}. "
                    f"A name has at most {MAX_NAME} characters, and no line break or other control character."
                )

    def camera(self, name: str) -> Camera:
        for camera in self.cameras:
            if camera.name == name:
                return camera
        raise RoomError(f"{self.path} has no camera {name!r}. Choose from {', '.join(self.camera_names)}.")

    def ignored_pixels(self, camera: Camera, size_wh: Size) -> Mask:
        """255 within the camera's `ignore_px`, in a picture of this size."""
        ignored = np.zeros(size_wh[::-1], np.uint8)
        for outline in self.settings.cameras[camera.name].ignore_px:
            (x0, y0), (x1, y1), *more = outline
            corners = np.array(outline if more else [(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
            cv2.fillPoly(ignored, [((corners + 0.5) * size_wh / camera.size_wh).astype(np.int32)], 255)
        return ignored

    @property
    def camera_names(self) -> list[str]:
        return [camera.name for camera in self.cameras]


def _merged(table: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(table)
    for key, value in overrides.items():
        both_tables = isinstance(value, Mapping) and isinstance(table.get(key), dict)
        merged[key] = _merged(table[key], value) if both_tables else value
    return merged


def _chosen(settings: RoomSettings, path: Path, calibration: Path) -> tuple[Camera, ...]:
    file = CalibrationFile(
        calibration, Conventions(settings.calibration_unit, settings.calibration_up, settings.calibration_size)
    )
    listed = settings.cameras or dict.fromkeys(file.names, CameraSettings())
    if not MIN_CAMERAS <= len(listed) <= MAX_CAMERAS:
        raise RoomError(
            f"{path}: a room takes {MIN_CAMERAS} to {MAX_CAMERAS} cameras, not {len(listed)}. "
            "List those to use under [cameras]."
        )
    chosen: dict[str, Camera] = {}
    for name, config in listed.items():
        matches = same_name(config.calibrated_as or name, file.names)
        if len(matches) != 1:
            known = ", ".join(sorted(file.names, key=natural_order)[: 2 * MAX_CAMERAS])
            raise RoomError(f"{path}: camera {name!r} has no calibration. {calibration.name} has: {known}.")
        if matches[0] in chosen:
            raise RoomError(f"{path}: camera {matches[0]!r} is listed twice.")
        camera = replace(file.camera(matches[0]), name=name)
        if config.lens:
            from hullguard.room.calibration.ros_yaml import read_camera_info

            camera = replace(camera, lens=read_camera_info(config.lens))
        chosen[matches[0]] = camera
    return _in_order(list(chosen.values()))


def _in_order(cameras: Sequence[Camera]) -> tuple[Camera, ...]:
    return tuple(sorted(cameras, key=lambda camera: natural_order(camera.name)))


def _with_footage(
    settings: RoomSettings, cameras: Sequence[Camera], folder: Path, calibration: Path
) -> dict[str, CameraSettings]:
    listed = {camera.name: settings.cameras.get(camera.name, CameraSettings()) for camera in cameras}
    unnamed = [name for name, camera in listed.items() if camera.source is None and not camera.remote]
    found = find_footage(folder, unnamed, None if settings.cameras else calibration)
    complete = {name: c.model_copy(update={"source": c.source or found.get(name)}) for name, c in listed.items()}
    owners: dict[Any, str] = {}
    for name, camera in complete.items():
        if camera.source is not None and owners.setdefault(camera.source, name) != name:
            raise RoomError(f"{folder}: cameras {owners[camera.source]!r} and {name!r} have the same source.")
    return complete
