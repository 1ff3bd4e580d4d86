"""The registers, as a real Modbus client reads them."""

import re
import shutil
import socket
import subprocess
import time

import psutil
import pytest
from streaming import free_port

from hullguard import FaultKind, HullguardError, Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.io.systemd import SystemdLink
from hullguard.runtime.runner import Runner

needs_mbpoll = pytest.mark.skipif(not shutil.which("mbpoll"), reason="needs mbpoll (Debian has it)")
ZONES = [{"name": "table", "box_m": [[-1, -1, 0], [0, 0, 2]]}, {"name": "corner", "box_m": [[1, 1, 0], [2, 2, 1]]}]


def mbpoll(port, *arguments):
    command = ["mbpoll", "-m", "tcp", "-p", str(port), "-0", "-1", "-r", "0", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=20)


def read(port, kind=4):
    return [
        int(value)
        for value in re.findall(r"^\[\d+\]:\s+(\d+)", mbpoll(port, "-t", kind, "-c", 12, "127.0.0.1").stdout, re.M)
    ]


@needs_mbpoll
def test_a_recording_tells_a_plc_to_stop_unless_it_is_to_drive():
    port = free_port()
    cycles = iter(Runner(Room.load(DEMO_ROOM, modbus={"port": port}, zones=ZONES, valid_s=2.0)))
    assert [next(cycles) for _ in range(7)][-1].occupancy.verdicts["scanner"].speed_scale > 0
    _, counter, valid, _, _, zones, _, _, *robot = read(port)
    cycles.close()
    assert (counter, valid, zones, robot) == (7, 0, 0, [0, 0, 0, 0])


@needs_mbpoll
def test_a_plc_reads_the_verdict_and_sees_stop_when_the_pipeline_hangs():
    port = free_port()
    room = Room.load(DEMO_ROOM, modbus={"port": port}, zones=ZONES, valid_s=2.0)
    cycles = iter(Runner(room, drive=True))
    verdict = [next(cycles) for _ in range(7)][-1].occupancy.verdicts["scanner"]
    layout, counter, valid, age_ms, cameras, zones, more_zones, persons, *robot = read(port)
    assert (layout, counter, valid, cameras, zones, more_zones, persons) == (1, 7, 1, 0b1111, 0b10, 0, 1)
    assert age_ms < 2000
    assert robot[0] == ["stop", "slow", "run"].index(verdict.action) > 0
    assert robot[1:3] == [int(verdict.speed_scale * 1000), int(verdict.distance_m * 1000)]
    assert mbpoll(port, "-t", 4, "127.0.0.1", 5).returncode != 0
    time.sleep(2.1)  # nobody asks for the next map
    assert read(port) == read(port, kind=3) == [1, 7] + [0] * 10
    cycles.close()
    assert read(port) == []


def test_it_listens_on_loopback_alone_and_counts_the_plcs_watchdog():
    port = free_port()
    plain, linked = (
        iter(Runner(Room.load(DEMO_ROOM, **keys))) for keys in ({}, {"modbus": {"port": port, "watchdog_s": 0.5}})
    )
    without_m, with_m = (next(cycles).occupancy.verdicts["scanner"].separation_m for cycles in (plain, linked))
    assert with_m - without_m == pytest.approx(0.5 * (0.1 + 0.8))  # the patient's speed, and the scanner's
    assert [c.laddr.ip for c in psutil.Process().net_connections() if c.laddr.port == port] == ["127.0.0.1"]
    with pytest.raises(HullguardError, match=f"can't listen on 127.0.0.1 port {port}"):
        next(iter(Runner(Room.load(DEMO_ROOM, modbus={"port": port}))))
    linked.close()


def test_systemd_hears_of_maps_and_not_of_halts(tmp_path):
    runner = Runner(Room.load(DEMO_ROOM))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        link = SystemdLink(str(tmp_path / "notify"))
        link.offer(runner._halt(FaultKind.HUNG))
        link.offer(next(iter(runner)))
        link.close()
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1\nWATCHDOG=1", b"STOPPING=1"]
