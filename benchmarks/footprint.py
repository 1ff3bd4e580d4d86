"""The time to the first map, and memory over a long run."""

import argparse
import subprocess
import sys
import time
from itertools import chain, islice, repeat
from pathlib import Path

import psutil

from hullguard.cli.run import DEMO_ROOM


def first_map_s(room: Path) -> float:
    start_s = time.perf_counter()
    command = [sys.executable, "-m", "hullguard", "run", str(room), "--json", "--frames", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None and process.stdout.readline(), "no map"
        return time.perf_counter() - start_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("room", type=Path, nargs="?", default=DEMO_ROOM)
    parser.add_argument("--maps", type=int, default=3000)
    args = parser.parse_args()
    print(f"First map after a warm start: {min(first_map_s(args.room) for _ in range(3)):.1f} s")

    from hullguard import Guard, Room
    from hullguard.io.sources.playback import Playback

    room = Room.load(args.room)
    guard, playback = Guard(room), Playback(room)
    frame_sets = chain.from_iterable(repeat(playback))
    for number, frame_set in enumerate(islice(frame_sets, args.maps), 1):
        pictures = {frame.camera: frame.picture for frame in frame_set.frames}
        guard.update(pictures, number * playback.period_s, frame_set.joints)
        if number % max(args.maps // 5, 1) == 0:
            print(f"Memory after {number} maps: {psutil.Process().memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
