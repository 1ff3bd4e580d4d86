"""The point cloud of an HD frame: the toolbox's PLY where one was made, or else from the ten depth files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.core.files import expecting, read_json
from hullguard.errors import FootageError
from hullguard.geometry.lens import Lens
from hullguard.room.calibration.formats import CalibrationFile
from hullguard.room.camera import Camera
from hullguard.tools.evaluate.panoptic.truth import from_dome

_ROWS, _COLUMNS = 424, 512
_COLOUR_DELAY_MS = 6.25


class ReadyClouds:
    def __init__(self, folder: Path) -> None:
        self.files = [folder]

    def _path(self, number: int) -> Path:
        return self.files[0] / f"ptcloud_hd{number:08d}.ply"

    def has(self, number: int) -> bool:
        return self._path(number).exists()

    def cloud_m(self, number: int) -> Floats:
        import trimesh.exchange.ply

        path = self._path(number)
        with expecting(path, "a PLY point cloud"), path.open("rb") as file:
            return from_dome(np.reshape(trimesh.exchange.ply.load_ply(file).get("vertices", []), (-1, 3)))


@dataclass(frozen=True, eq=False)
class _Kinect:
    path: Path
    depth_times_ms: Floats
    colour_times_ms: Floats
    rays: Floats  # (pixels, 3), at a depth of 1 m
    T_sensor_depth: Floats
    T_colour_sensor: Floats
    dome_centre_m: Floats
    colour_lens: Lens
    camera: Camera

    def frame_at(self, time_ms: float) -> int | None:
        """The toolbox's rule for a depth frame that is near enough in time."""
        frame = int(np.abs(self.depth_times_ms - time_ms).argmin())
        depth_ms = self.depth_times_ms[frame]
        colour_ms = self.colour_times_ms[np.abs(self.colour_times_ms - _COLOUR_DELAY_MS - time_ms).argmin()]
        in_step = abs(depth_ms - time_ms) <= 17 and abs(colour_ms - time_ms) <= 30 and abs(depth_ms - colour_ms) <= 6.5
        return frame if in_step else None

    def cloud_m(self, frame: int) -> Floats:
        count = _ROWS * _COLUMNS
        depth_mm = np.fromfile(self.path, "<u2", count, offset=min(2 * count * frame, self.path.stat().st_size))
        if len(depth_mm) < count:
            raise FootageError(f"{self.path}: cut off before frame {frame}. Download it again.")
        depth_m = depth_mm.reshape(_ROWS, _COLUMNS)[:, ::-1].ravel() / 1000
        points = _moved(self.T_sensor_depth, self.rays[depth_m > 0] * depth_m[depth_m > 0, None])
        points = points[(np.linalg.norm(points - self.dome_centre_m, axis=1) <= 2.5) & (points[:, 1] <= 2.3)]
        pixels = self.colour_lens.project(_moved(self.T_colour_sensor, points))
        points = points[((pixels >= 0) & (pixels < self.colour_lens.size_wh)).all(axis=1)]
        # The inverse, although the matrix itself was just applied: so does the toolbox, whose clouds the paper used.
        return (_moved(np.linalg.inv(self.T_colour_sensor), points) - self.camera.translation_m) @ self.camera.rotation


class DepthClouds:
    def __init__(self, folder: Path, sequence: str) -> None:
        lenses, hd_sync, sync = (
            folder / f"{kind}_{sequence}.json" for kind in ("kcalibration", "synctables", "ksynctables")
        )
        cameras = CalibrationFile(folder / f"calibration_{sequence}.json")
        with expecting(hd_sync, "sync tables"):
            self._times_ms = np.array(read_json(hd_sync)["hd"]["univ_time"], float)
        depth_files = {n: folder / f"kinect_shared_depth/KINECTNODE{n}/depthdata.dat" for n in range(1, 11)}
        depth_files = {n: path for n, path in depth_files.items() if path.exists()}
        with expecting(sync, "Kinect sync tables"):
            tables = read_json(sync)["kinect"]
            times = {
                n: [np.array(tables[kind][f"KINECTNODE{n}"]["univ_time"], float) for kind in ("depth", "color")]
                for n in depth_files
            }
        with expecting(lenses, "a Kinect calibration"):
            sensors = read_json(lenses)["sensors"]
            self._kinects = [
                _kinect(path, times[n], sensors[n - 1], cameras.camera(f"50_{n:02d}"))
                for n, path in depth_files.items()
            ]
        self.files = [lenses, hd_sync, sync, *depth_files.values()]

    def _frames(self, number: int) -> list[tuple[_Kinect, int]]:
        kinects = self._kinects if number + 1 < len(self._times_ms) else []
        return [(k, frame) for k in kinects if (frame := k.frame_at(self._times_ms[number + 1])) is not None]

    def has(self, number: int) -> bool:
        return bool(self._frames(number))

    def cloud_m(self, number: int) -> Floats:
        points = np.concatenate([kinect.cloud_m(frame) for kinect, frame in self._frames(number)])
        return points[(points[:, 2] >= 0.005) & (np.hypot(points[:, 0], points[:, 1]) <= 2.25)]


def _kinect(path: Path, times_ms: list[Floats], sensor: dict[str, Any], camera: Camera) -> _Kinect:
    def lens(kind: str, size: tuple[int, int]) -> Lens:
        return Lens(
            size, np.array(sensor[f"K_{kind}"], float), np.ravel(sensor[f"distCoeffs_{kind}"])[:5].astype(float)
        )

    pixels = np.indices((_ROWS, _COLUMNS), float)[::-1].reshape(2, -1).T
    rays = np.column_stack([lens("depth", (_COLUMNS, _ROWS)).unproject(pixels), np.ones(len(pixels))])
    poses = np.linalg.inv(sensor["M_depth"]), np.array(sensor["M_color"], float)
    return _Kinect(
        path,
        times_ms[0],
        times_ms[1],
        rays,
        *poses,
        np.ravel(sensor["domeCenter"]),
        lens("color", (1920, 1080)),
        camera,
    )


def _moved(transform: Floats, points: Floats) -> Floats:
    return points @ transform[:3, :3].T + transform[:3, 3]


def open_clouds(folder: Path, sequence: str) -> ReadyClouds | DepthClouds | None:
    if (folder / "kinoptic_ptclouds").is_dir():
        return ReadyClouds(folder / "kinoptic_ptclouds")
    return DepthClouds(folder, sequence) if (folder / "kinect_shared_depth").is_dir() else None
