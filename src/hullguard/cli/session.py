"""Runs a room into the outputs that the user asked for."""

import getpass
import math
import signal
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import typer

from hullguard.cli.options import ViewOptions
from hullguard.cli.summary import Summary
from hullguard.cli.terminal import INTERRUPTED, console, log_shown, progress_bar, stop_requests
from hullguard.core.latest import LatestValue
from hullguard.errors import OutputError, printable
from hullguard.guard import Guard
from hullguard.io.cycle import Cycle
from hullguard.io.json_lines import to_json
from hullguard.io.map_files import MapWriter
from hullguard.room.room import Room
from hullguard.runtime.runner import Runner

if TYPE_CHECKING:
    from hullguard.io.recording.replay import Replay


class Writer(Protocol):
    def write(self, cycle: Cycle) -> None: ...
    def close(self) -> None: ...


class InBackground:
    """Writes the newest cycle once a period, on a thread of its own. A slow writer skips cycles."""

    def __init__(self, writer: Writer, period_s: float) -> None:
        self._writer, self._period_s = writer, period_s
        self._cycles, self._closing = LatestValue[Cycle](), threading.Event()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="hullguard-write")
        self._work = self._thread.submit(self._keep_writing)

    def write(self, cycle: Cycle) -> None:
        if self._work.done():
            self._work.result()  # raises the writer's error
        self._cycles.put(cycle)

    def close(self) -> None:
        self._closing.set()
        with closing(self._writer), self._thread:
            self._work.result()

    def _keep_writing(self) -> None:
        due_s, last = time.monotonic(), False
        while not last:
            last = self._closing.wait(due_s - time.monotonic())
            due_s = max(due_s + self._period_s, time.monotonic())
            if cycle := self._cycles.take(0):
                self._writer.write(cycle)


@dataclass(frozen=True)
class Outputs:
    json: bool
    video: Path | None
    maps: Path | None
    overwrite: bool
    view: ViewOptions | None = None
    drive: bool = False


def run_session(room: Room, outputs: Outputs, limit: int | None) -> None:
    console.print(f"Room     {_describe(room)}")
    with ExitStack() as stack:
        stack.enter_context(log_shown(room.live))
        feeds = stack.enter_context(_viewer(room, outputs.view, live=room.streams))
        with console.status("Starting. The first start compiles, and takes longer."):
            runner = Runner(room, drive=outputs.drive)
        writers = _writers(room, runner.source.period_s, outputs)
        if room.streams:
            writers = [InBackground(writer, runner.source.period_s) for writer in writers]
            stack.enter_context(_operator_signals(runner.guard))
        _show(iter(runner), runner.source.length, writers + feeds, outputs, limit, endless=room.streams)


def show_replay(replay: "Replay", outputs: Outputs, limit: int | None) -> None:
    console.print(f"Room     {_describe(replay.room)}")
    with log_shown(with_times=False), _viewer(replay.room, outputs.view, live=False) as feeds:
        writers = _writers(replay.room, replay.period_s, outputs)
        _show(iter(replay), None, writers + feeds, outputs, limit, endless=False)


@contextmanager
def _viewer(room: Room, options: ViewOptions | None, live: bool) -> Iterator[list[Writer]]:
    """The viewer's feed, if it is wanted. A recording that was played to its end stays up until Ctrl-C."""
    if options is None:
        yield []
        return
    from hullguard.io.viewer.server import Viewer

    with Viewer(room, options.host, options.port, live=live, camera_views=options.camera_views) as viewer:
        console.print(f"Viewer   {viewer.url}")
        if not viewer.private:
            console.print("         It has no login: whoever can reach this port can watch the room.")
        yield [viewer.feed]
        if not live:
            with stop_requests() as stop:
                console.print(f"The recording stays at {viewer.url} until Ctrl-C.")
                while not stop.is_set():
                    time.sleep(0.1)


def _show(
    cycles: Generator[Cycle, None, None],
    length: int | None,
    writers: list[Writer],
    outputs: Outputs,
    limit: int | None,
    endless: bool,
) -> None:
    summary = Summary()
    with ExitStack() as stack:
        progress = stack.enter_context(progress_bar())
        task = progress.add_task(summary.status, total=length and min(length, limit or math.inf))
        for writer in writers:
            stack.enter_context(closing(writer))
        stop = stack.enter_context(stop_requests())
        for cycle in islice(stack.enter_context(closing(cycles)), limit):
            if outputs.json:
                print(to_json(cycle.occupancy), flush=True)
            for writer in writers:
                writer.write(cycle)
            summary.add(cycle)
            progress.update(task, advance=1, description=summary.status)
            if stop.is_set():
                break
    written = [
        f"{label:<9}{printable(path)}" for label, path in (("Video", outputs.video), ("Maps", outputs.maps)) if path
    ]
    console.print("\n".join(summary.lines() + written))
    if stop.is_set() and not endless:
        console.print("Stopped early. The files hold the frame sets so far.")
        raise typer.Exit(INTERRUPTED)


@contextmanager
def _operator_signals(guard: Guard) -> Iterator[None]:
    """SIGUSR1 resets, and SIGUSR2 says that the room is empty."""
    actions = {"SIGUSR1": guard.reset, "SIGUSR2": lambda: guard.confirm_empty(f"SIGUSR2 to {_account()}")}

    def act(number: int, _: object) -> None:
        # A handler interrupts the main thread, which may hold the very lock that the action needs.
        threading.Thread(target=actions[signal.Signals(number).name], daemon=True).start()

    earlier = {number: signal.signal(number, act) for name in actions if (number := getattr(signal, name, None))}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _account() -> str:
    try:
        return f"{getpass.getuser()}'s process"
    except (OSError, KeyError):  # a container's user may have no name
        return "this process"


def _describe(room: Room) -> str:
    size = " x ".join(f"{side * room.grid.voxel_m:.3g}" for side in room.grid.shape)
    return f"{len(room.cameras)} cameras, {size} m in {room.grid.size:,} voxels of {room.grid.voxel_m * 100:g} cm"


def _writers(room: Room, period_s: float, outputs: Outputs) -> list[Writer]:
    writers: list[Writer] = []
    if outputs.video:
        from hullguard.io.video.writer import VideoWriter

        sources = [camera.footage.resolve() for camera in room.settings.cameras.values() if camera.footage]
        if outputs.video.exists() and outputs.video.resolve() in sources:
            raise OutputError(f"{outputs.video} is the room's own footage. Choose another name.")
        writers.append(VideoWriter(outputs.video, room, period_s, outputs.overwrite))
    if outputs.maps:
        writers.append(MapWriter(outputs.maps, outputs.overwrite))
    return writers
