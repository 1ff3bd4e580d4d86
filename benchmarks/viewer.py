"""What the live viewer costs: the demo in real time, with and without a client that asks as the page does."""

import argparse
import http.client
import json
import logging
import multiprocessing
import time
from contextlib import closing
from itertools import islice
from multiprocessing.synchronize import Event

import numpy as np

from hullguard import Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.core.arrays import Floats
from hullguard.core.compute import machine
from hullguard.io.viewer.server import Viewer
from hullguard.runtime.runner import Runner

HOST = "127.0.0.1"
ASKING_PERIOD_S = 0.093  # out of step with the frames, so that questions fall on every part of a map's making


def watch(port: int, watching: Event) -> None:
    """Draws nothing: it stands for a browser on another computer."""
    scene = -1
    while watching.wait():
        with closing(http.client.HTTPConnection(HOST, port)) as connection:
            while watching.is_set():
                due_s = time.monotonic() + ASKING_PERIOD_S
                connection.request("GET", f"/state?scene={scene}")
                scene = json.load(connection.getresponse())["state"].get("number", -1)
                time.sleep(max(due_s - time.monotonic(), 0))


def played(room: Room, viewer: Viewer, frames: int) -> Floats:
    """For each map but the first, its latency and this process's processor time, in ms."""
    rows, start_s, used_s = [], None, 0.0
    with closing(iter(Runner(room))) as cycles:
        for cycle in islice(cycles, frames):
            viewer.feed.write(cycle)
            start_s = start_s or time.monotonic()
            rows.append((cycle.latency_s, time.process_time() - used_s))
            used_s = time.process_time()
            time.sleep(max(start_s + cycle.occupancy.time_s + 0.07 - time.monotonic(), 0))
    return np.array(rows[1:]) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--frames", type=int, default=100)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    room, context = Room.load(DEMO_ROOM), multiprocessing.get_context("spawn")
    watching, times = context.Event(), {False: [], True: []}
    with Viewer(room, HOST, 0, live=True) as viewer:
        client = context.Process(target=watch, args=(viewer.port, watching), daemon=True)
        client.start()
        played(room, viewer, 10)  # warms up, while the client starts
        for number in range(options.rounds):
            for watched in (False, True) if number % 2 else (True, False):
                watching.set() if watched else watching.clear()
                times[watched].append(played(room, viewer, options.frames))
        if not client.is_alive():
            raise SystemExit("The client failed, so nothing was measured.")
        client.terminate()
    print(machine())
    bare, watched = (
        (*np.percentile(ms[:, 0], (50, 99)), ms[:, 1].mean()) for ms in map(np.concatenate, (times[False], times[True]))
    )
    names = "Latency, median", "Latency, 99th percentile", "Processor time for each map"
    for name, without, with_client in zip(names, bare, watched, strict=True):
        print(f"{name}: {without:.1f} ms unwatched, {with_client:.1f} ms watched ({with_client / without - 1:+.0%})")


if __name__ == "__main__":
    main()
