"""Hullguard beside its peers on the same frames: the whole map, carving alone, and distances."""

import argparse
from dataclasses import replace
from importlib.util import find_spec
from itertools import count, islice
from pathlib import Path

from scipy.ndimage import distance_transform_edt

from benchmarks.peer import NumpyVote, Open3dCarver, Yolo
from benchmarks.timing import race, report
from hullguard import Guard, Occupancy, Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.core.compute import machine
from hullguard.io.sources.playback import FrameSet, Playback
from hullguard.mapping.vote import Vote


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yolo", type=Path, help="YOLOv8n-seg as an int8 .tflite file")
    parser.add_argument("room", type=Path, nargs="?", default=DEMO_ROOM)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--device", default="auto", help="for Hullguard's network")
    args = parser.parse_args()

    room = Room.load(args.room, silhouettes={"device": args.device})
    playback = Playback(room)
    frame_sets = list(islice(playback, 100))
    frame_sets += frame_sets[-2:0:-1]  # and back again, so that nobody jumps when the clip repeats
    yolo, guard, needed = Yolo(args.yolo), Guard(room), max(len(room.cameras) - 1, 2)
    masks = [yolo([frame.picture for frame in frame_set.frames]) for frame_set in frame_sets]
    numpy_vote = NumpyVote(room, [mask.shape for mask in masks[0]], needed)
    clock = count(0.0, playback.period_s)

    def peer(frame_set: FrameSet) -> object:
        return numpy_vote(yolo([frame.picture for frame in frame_set.frames]), 128)

    def hullguard(frame_set: FrameSet) -> Occupancy:
        return guard.update({frame.camera: frame.picture for frame in frame_set.frames}, next(clock), frame_set.joints)

    print(f"{machine()}. {len(room.cameras)} cameras, {room.grid.size:,} voxels.")
    report(
        "Frames to map", race({"YOLOv8n-seg + NumPy vote": peer, "Guard.update": hullguard}, frame_sets, args.rounds)
    )

    vote = Vote(room)
    rivals = {"NumPy": lambda m: numpy_vote(m, 128), "Hullguard": lambda m: vote.levels(m, needed) >= 128}
    report("Carving, same masks", race(rivals, masks, args.rounds))
    if find_spec("open3d"):
        carver, few = Open3dCarver(room), masks[:: len(masks) // 4 + 1]
        grids = [carver.full_grid() for _ in 2 * few]  # it carves in place; making them is not timed
        rivals = {"Open3D": lambda m: carver.carve(grids.pop(), m), "Hullguard": rivals["Hullguard"]}
        report("Carving, same masks", race(rivals, few, 1))
    else:
        print("\nFor its row, pip install open3d.")

    maps = [hullguard(frame_set) for frame_set in frame_sets][:: len(frame_sets) // 10 + 1]
    rivals = {
        "SciPy": lambda found: distance_transform_edt(~found.keep_out, room.grid.voxel_m),
        "Hullguard": lambda found: replace(found).distance_field(),  # a copy, which has nothing cached
    }
    report("Distance field, same maps", race(rivals, maps, args.rounds))


if __name__ == "__main__":
    main()
