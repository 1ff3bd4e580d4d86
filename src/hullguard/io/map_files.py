"""Each map as a NumPy archive and as a point cloud."""

import re
import zipfile
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hullguard.core.paths import whole_file, writing_errors
from hullguard.errors import OutputError
from hullguard.io.cycle import Cycle
from hullguard.occupancy import Occupancy

FORMAT = 1
_OURS = re.compile(r"map-\d{6,}\.(npz|ply)")
_VERTEX = np.dtype([("position", "<f4", 3), ("colour", "u1", 3), ("person", "u1")])
_PERSON_RGB, _MARGIN_RGB = (46, 196, 182), (255, 176, 59)


class MapWriter:
    def __init__(self, folder: Path, overwrite: bool) -> None:
        self._folder, self._count = folder, 0
        with writing_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)
            self._earlier = [path for path in folder.iterdir() if _OURS.fullmatch(path.name)]
        if self._earlier and not overwrite:
            raise OutputError(f"{folder} already holds maps. Choose another folder, or pass --overwrite.")

    def write(self, cycle: Cycle) -> None:
        # Earlier maps go only once there is a new one, and all of them, so that two runs never mix.
        with writing_errors(self._folder):
            while self._earlier:
                self._earlier.pop().unlink(missing_ok=True)
        with whole_file(self._folder / f"map-{self._count:06d}.npz") as file:
            _write_archive(file, cycle.occupancy)
        with whole_file(self._folder / f"map-{self._count:06d}.ply") as file:
            _write_cloud(file, cycle.occupancy)
        self._count += 1

    def close(self) -> None:
        """Every file is already whole."""


def _write_archive(file: BinaryIO, occupancy: Occupancy) -> None:
    arrays = {
        "format": FORMAT,
        "time_s": occupancy.time_s,
        "origin_m": occupancy.grid.origin_m,
        "voxel_m": occupancy.grid.voxel_m,
        **{name: getattr(occupancy, name) for name in ("probability", "people", "keep_out", "blind")},
    }
    # numpy.savez_compressed has no quick setting, and takes three times as long.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as entry:
                np.save(entry, array)


def _write_cloud(file: BinaryIO, occupancy: Occupancy) -> None:
    person = occupancy.people[occupancy.keep_out]
    vertices = np.empty(len(person), _VERTEX)
    vertices["position"] = occupancy.grid.points_m(occupancy.keep_out)
    vertices["colour"] = np.where(person[:, None], _PERSON_RGB, _MARGIN_RGB)
    vertices["person"] = person
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment time_s {occupancy.time_s}",
        f"element vertex {len(vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {name}" for name in ("red", "green", "blue", "person")),
        "end_header\n",
    ]
    file.write("\n".join(header).encode() + vertices.tobytes())
