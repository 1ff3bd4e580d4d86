import math
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from ros_scenes import VALID_S, until

from hullguard.io.ros.bus import Bus
from hullguard.io.ros.permits import PERMIT, SPEED_SCALE
from hullguard.io.ros.types import new
from hullguard.io.ros.watchdog import Lease
from hullguard.room.ros_settings import RosSettings
from hullguard.ros import WATCHDOG_S

DOMAIN = 83
LOADED_MACHINE_S = 0.15
WATCHDOG = "import typer; from hullguard.cli.watchdog import watchdog; typer.run(watchdog)"


def test_a_lease_starts_at_zero_and_counts_from_its_token():
    lease = Lease()
    assert lease.speed_scale(0.0) == 0
    lease.renew(new(PERMIT, token=lease.new_token(10.0), lease_s=0.3, speed_scale=0.5))
    assert [lease.speed_scale(now_s) for now_s in (10.29, 10.31, math.nan)] == [0.5, 0, 0]


@pytest.mark.parametrize(
    "flaw",
    [{"token": 0}, {"lease_s": math.nan}, {"lease_s": math.inf}, {"speed_scale": math.nan}, {"speed_scale": 1.1}],
    ids=str,
)
def test_a_flawed_permit_ends_the_lease(flaw):
    lease = Lease()
    sound = {"token": lease.new_token(10.0), "lease_s": 0.3, "speed_scale": 0.5}
    lease.renew(new(PERMIT, **sound))
    lease.renew(new(PERMIT, **sound | flaw))
    assert lease.speed_scale(10.1) == 0


@pytest.fixture
def cell():
    """Starts programs, and records each command to the controller with its time."""
    pytest.importorskip("cyclonedds")
    commands = []
    with Bus(RosSettings(domain=DOMAIN)) as bus, ExitStack() as stack:
        bus.subscribe("/arm/scale", SPEED_SCALE, lambda scale: commands.append((time.monotonic(), scale.factor)), 100)

        def start(*arguments):
            process = stack.enter_context(subprocess.Popen([sys.executable, *map(str, arguments)]))
            stack.callback(process.kill)
            return process

        watchdog = start("-c", WATCHDOG, "arm", "--to", "/arm/scale", "--domain", DOMAIN)
        until(lambda: len(commands) >= 3)
        assert {factor for _, factor in commands} == {0}

        def start_guard(clock_error_s=0):
            guard = start(Path(__file__).with_name("ros_scenes.py"), DOMAIN, clock_error_s)
            until(lambda: [factor for _, factor in commands[-10:]] == [0.5] * 10)
            return guard

        yield watchdog, start_guard, commands


def test_a_killed_or_frozen_guard_stops_the_robot_in_time_whatever_its_clock(cell):
    _, start_guard, commands = cell
    for death, clock_error_s in ((signal.SIGKILL, 3600), (signal.SIGKILL, -3600), (signal.SIGSTOP, 0)):
        guard = start_guard(clock_error_s)
        guard.send_signal(death)
        killed_s = time.monotonic()
        until(lambda: [factor for _, factor in commands[-4:]] == [0] * 4)
        last_move = max(number for number, (_, factor) in enumerate(commands) if factor)
        delay_s = commands[last_move + 1][0] - killed_s
        print(f"zero after {delay_s * 1000:.0f} ms")
        assert delay_s < VALID_S + WATCHDOG_S + LOADED_MACHINE_S


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_its_last_word_is_zero(cell, number):
    watchdog, start_guard, commands = cell
    start_guard()
    watchdog.send_signal(number)
    assert watchdog.wait(10) == 0
    until(lambda: commands[-1][1] == 0, timeout_s=1)
