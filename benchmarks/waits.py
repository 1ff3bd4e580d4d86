"""How long a user waits for each command, and a planner for each query."""

import argparse
import logging
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np

import hullguard
from benchmarks.timing import race
from hullguard.cli.run import DEMO_ROOM
from hullguard.core.compute import machine


def commands(room: Path) -> dict[str, list[object]]:
    """In order: `replay` reads what an earlier one recorded."""
    run = ["run", room, "--frames", 100]
    return {
        "`--help`": ["--help"],
        "`run`, the first map": ["run", room, "--frames", 1],
        "`run --json`, up to 100 frame sets": [*run, "--json"],
        "`run --video`": [*run, "--video", "map.mp4"],
        "`run --maps`": [*run, "--maps", "maps"],
        "`run --record`": [*run, "--record", "recording"],
        "`replay`": ["replay", "recording"],
        "`check`": ["check", room],
        **({"`evaluate`": ["evaluate", room, "--method", "fusion"]} if (room / "truth.npz").exists() else {}),
    }


def command_s(arguments: list[object], folder: str) -> float:
    start_s = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "hullguard", *map(str, arguments)], cwd=folder, capture_output=True)
    if b"error:" in done.stderr or b"Traceback" in done.stderr:  # `check` exits with 1 for a finding
        raise SystemExit(done.stderr.decode())
    return time.perf_counter() - start_s


def query_ms(room: hullguard.Room) -> dict[str, float]:
    maps = list(islice(hullguard.run(room), 0, 100, 10))
    points_m = np.random.default_rng(0).uniform(*room.grid.bounds_m, (100_000, 3))
    queries = {
        "`distance`, 100 points": lambda found: found.distance(points_m[:100]),
        "`distance`, 100,000 points": lambda found: found.distance(points_m),
        "`distance_field`": lambda found: found.distance_field(),
    }
    for robot in room.robots[:1]:
        names, shares = [joint.name for joint in robot.joints], np.linspace(0.45, 0.55, 50)
        path = [dict(zip(names, robot.within_limits(np.full(len(names), share)), strict=True)) for share in shares]
        queries["`trajectory_is_clear`, 50 waypoints"] = lambda found, name=robot.name, path=path: (
            found.trajectory_is_clear(name, path)
        )
    return {name: float(np.percentile(ms, 90)) for name, ms in race(queries, maps, 2).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("room", type=Path, nargs="?", default=DEMO_ROOM)
    room = parser.parse_args().room.resolve()
    logging.disable(logging.WARNING)
    print(f"{machine()}\n\n| Wait | Time |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in commands(room).items():
            print(f"| {name} | {command_s(arguments, folder):.2f} s |", flush=True)
    for name, ms in query_ms(hullguard.Room.load(room)).items():
        print(f"| {name} | {ms:.2g} ms |")


if __name__ == "__main__":
    main()
