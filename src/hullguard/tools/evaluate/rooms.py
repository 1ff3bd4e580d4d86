"""A room with `truth.npz`, `joints.json` or both beside its room file."""

import math
import zipfile
from collections import deque
from collections.abc import Iterator
from itertools import islice, repeat
from pathlib import Path

import numpy as np

from hullguard.core.arrays import Floats, Ints
from hullguard.core.files import expecting, read_json
from hullguard.errors import RoomError
from hullguard.io.sources.playback import FrameSet, Playback
from hullguard.room.room import Room
from hullguard.tools.evaluate.dataset import Dataset, Truth

TRUTH_FILES = ("truth.npz", "joints.json")


def room_dataset(room: Room, every: int) -> Dataset:
    folder = room.folder
    voxel_file, joint_file = (folder / name for name in TRUTH_FILES)
    if not (voxel_file.exists() or joint_file.exists()):
        raise RoomError(f"{folder}: has no truth.npz or joints.json to score against.")
    playback = Playback(room)
    joints = _read_joints(joint_file, playback.length) if joint_file.exists() else {}
    if voxel_file.exists():
        deque(_true_voxels(voxel_file, room, playback.length), 0)  # its checksum comes only at its end

    def samples() -> Iterator[tuple[FrameSet, Truth]]:
        voxels = _true_voxels(voxel_file, room, playback.length) if voxel_file.exists() else repeat(None)
        for number, (frame_set, true) in islice(enumerate(zip(playback, voxels, strict=False)), 0, None, every):
            yield frame_set, Truth(true, joints.get(number, np.empty((0, 3))))

    name, length = folder.resolve().name, math.ceil(playback.length / every)
    footage = [camera.footage for camera in room.settings.cameras.values() if camera.footage]
    inputs: list[Path | str] = [voxel_file, joint_file, f"every {every}"]
    return Dataset(name, name, room, [room.camera_names], length, samples, footage, inputs)


def _true_voxels(path: Path, room: Room, length: int) -> Iterator[Ints]:
    """One frame at a time: a long recording's truth would not fit in memory."""
    with expecting(path, "an archive with the array 'people'"), zipfile.ZipFile(path) as archive:
        if "people.npy" not in archive.namelist():
            raise KeyError("people")
        with archive.open("people.npy") as file:
            np.lib.format.read_magic(file)
            shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(file)
            if shape != (length, *room.grid.shape) or fortran_order:
                raise RoomError(
                    f"{path}: 'people' has the shape {shape}, but the room has {length} frame sets of "
                    f"{room.grid.shape} voxels. It must be [frames, x, y, z] in C order, on the room's grid."
                )
            if dtype.kind not in "biuf":
                raise RoomError(f"{path}: 'people' must hold booleans or numbers, not {dtype.name}.")
            if archive.getinfo("people.npy").file_size - file.tell() != math.prod(shape) * dtype.itemsize:
                raise RoomError(f"{path}: 'people' is shorter or longer than its shape {shape} says. Save it again.")
            for number in range(length):
                voxels = np.frombuffer(file.read(room.grid.size * dtype.itemsize), dtype, room.grid.size)
                if not voxels.min() >= 0:
                    raise RoomError(f"{path}: 'people' is negative or NaN in frame {number}. Empty space must be 0.")
                yield np.flatnonzero(voxels)


def _read_joints(path: Path, length: int) -> dict[int, Floats]:
    joints = {}
    with expecting(path, "frames of people's joints"):
        for number, people in read_json(path)["frames"].items():
            if not 0 <= int(number) < length:
                raise RoomError(f"{path}: has frame {number}, but the room's frame sets are 0 to {length - 1}.")
            points = np.array([joint for person in people for joint in person if joint] or np.empty((0, 3)), float)
            points = points.reshape(len(points), 3)
            joints[int(number)] = points[np.isfinite(points).all(axis=1)]
    return joints
