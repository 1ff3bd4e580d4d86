"""The demo as four 720p RTSP streams, with cameras dropping out: memory, stalls and latency. Needs mediamtx."""

import argparse
import logging
import multiprocessing
import shutil
import sys
import tempfile
import threading
import time
from array import array
from collections import Counter
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

from hullguard import Guard, Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.core.arrays import Picture
from hullguard.core.compute import machine
from hullguard.io.sources.playback import Playback
from hullguard.room.robot_states import Joints
from hullguard.runtime.runner import Runner
from tests.streaming import NO_MEDIAMTX, PASSWORD, USERNAME, free_port, has_mediamtx, rtsp_server

SIZE_WH = 1280, 720
DROP_EVERY_S, DROP_S = 15.0, 4.0  # the cameras take turns
STALL_S = 0.25
SETTLING_SHARE = 0.1  # of the run, in which memory may still grow


def encode(room: Room, folder: Path) -> tuple[list[Joints], float, float]:
    """Writes each camera's clip, forth and back. Returns its joints, its period, and the median of `Guard.update`."""
    playback, guard = Playback(room), Guard(room)
    frame_sets = list(playback)
    frame_sets += frame_sets[-2:0:-1]
    fps, seconds = round(1 / playback.period_s), []

    def enlarged(picture: Picture) -> Picture:
        return cv2.resize(picture, SIZE_WH, interpolation=cv2.INTER_CUBIC)

    for number, name in enumerate(room.camera_names):
        with av.open(str(folder / f"{name}.mp4"), "w") as container:
            options = {"preset": "veryfast", "tune": "zerolatency", "crf": "21", "g": str(fps)}
            stream = container.add_stream("h264", fps, options, width=SIZE_WH[0], height=SIZE_WH[1], pix_fmt="yuv420p")
            for frame_set in frame_sets:
                frame = av.VideoFrame.from_ndarray(enlarged(frame_set.frames[number].picture), "rgb24")
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    for number, frame_set in enumerate(frame_sets):
        pictures = {frame.camera: enlarged(frame.picture) for frame in frame_set.frames}
        start_s = time.perf_counter()
        guard.update(pictures, number * playback.period_s, frame_set.joints)
        seconds.append(time.perf_counter() - start_s)
    return [frame_set.joints for frame_set in frame_sets], playback.period_s, float(np.median(seconds))


def publish(clip: Path, url: str, start_s: float, period_s: float, turn: int, turns: int) -> None:
    """Sends the packets as they are, so that no encoder competes with Hullguard."""
    with av.open(str(clip)) as source:
        template = source.streams.video[0]
        packets = [bytes(packet) for packet in source.demux(template) if packet.size]

        def dropped() -> bool:
            round_, within_s = divmod(time.time() - start_s, DROP_EVERY_S)
            return round_ % turns == turn and within_s >= DROP_EVERY_S - DROP_S

        def send() -> None:
            with av.open(url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as container:
                stream, first = container.add_stream_from_template(template), int((time.time() - start_s) / period_s)
                number = first
                while not dropped():
                    number += 1
                    # Cameras are not synchronised: each has its own phase.
                    time.sleep(max(start_s + (number + turn / turns) * period_s - time.time(), 0))
                    packet = av.Packet(packets[number % len(packets)])
                    packet.stream, packet.time_base = stream, Fraction(period_s).limit_denominator(1000)
                    packet.pts = packet.dts = number - first
                    container.mux(packet)

        while True:
            if not dropped():
                with suppress(av.FFmpegError, OSError):
                    send()
            time.sleep(0.1)


def publish_all(folder: Path, names: list[str], port: int, start_s: float, period_s: float) -> None:
    for turn, name in enumerate(names):
        arguments = folder / f"{name}.mp4", f"rtsp://127.0.0.1:{port}/{name}", start_s, period_s, turn, len(names)
        threading.Thread(target=publish, args=arguments, daemon=True).start()
    multiprocessing.parent_process().join()


def soak(runner: Runner, duration_s: float, offline_s: float) -> None:
    latencies_s, gaps_s, memory_mb, faults = array("f"), array("f"), [], Counter()
    process, last_s = psutil.Process(), time.monotonic()
    start_s = last_s
    with closing(iter(runner)) as cycles:
        for cycle in cycles:
            now_s = time.monotonic()
            gaps_s.append(now_s - last_s)
            last_s = now_s
            if cycle.latency_s is not None:
                latencies_s.append(cycle.latency_s)
            faults.update({fault.kind.value for fault in cycle.occupancy.faults})
            if now_s - start_s >= len(memory_mb):
                memory_mb.append(process.memory_info().rss / 2**20)
            if now_s - start_s >= duration_s:
                break
    settled = memory_mb[int(SETTLING_SHARE * len(memory_mb)) :]
    median_ms, tail_ms = np.percentile(latencies_s, (50, 99)) * 1000
    print(f"{machine()}. {len(gaps_s):,} cycles in {duration_s:g} s.")
    print(f"Memory   {settled[0]:.0f} MB once settled, {settled[-1]:.0f} at the end, {max(settled):.0f} at most")
    print(
        f"Stalls   {sum(gap_s > STALL_S for gap_s in gaps_s)} over {STALL_S:g} s; at most {max(gaps_s) * 1000:.0f} ms"
    )
    print(f"Latency  {median_ms:.1f} ms from arrival to verdict in the median, {tail_ms:.1f} ms at the 99th percentile")
    print(
        f"         which is {tail_ms / offline_s / 1000:.2f} times Guard.update's median of {offline_s * 1000:.1f} ms"
    )
    print(f"Faults   {', '.join(f'{kind} in {count / len(gaps_s):.1%}' for kind, count in faults.most_common())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, nargs="?", default=20 * 60)
    duration_s = parser.parse_args().seconds
    logging.getLogger("hullguard").setLevel(logging.ERROR)  # faults are counted instead
    if not has_mediamtx():
        sys.exit(f"This {NO_MEDIAMTX}")
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(shutil.copytree(DEMO_ROOM, Path(name) / "room")), free_port()
        demo = Room.load(DEMO_ROOM)
        joints, period_s, offline_s = encode(demo, folder)
        login = {"username": USERNAME, "password": PASSWORD, "delay_s": 0.02}
        cameras = {name: {"source": f"rtsp://127.0.0.1:{port}/{name}", **login} for name in demo.camera_names}
        start_s = time.time()
        arguments = folder, demo.camera_names, port, start_s, period_s
        publishers = multiprocessing.get_context("spawn").Process(target=publish_all, args=arguments, daemon=True)
        with rtsp_server(folder, port):
            publishers.start()
            try:
                room = Room.load(folder, cameras=cameras)
                runner = Runner(room, joints=lambda: joints[int((time.time() - start_s) / period_s) % len(joints)])
                soak(runner, duration_s, offline_s)
            finally:
                publishers.terminate()


if __name__ == "__main__":
    main()
