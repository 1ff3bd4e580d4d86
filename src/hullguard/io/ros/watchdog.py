"""Runs beside a robot's controller, and passes the guard's speed scale on only while its verdict lasts."""

import logging
import math
import secrets
import threading
import time

from hullguard.core.latest import LatestValue
from hullguard.io.ros.bus import Bus
from hullguard.io.ros.permits import PERMIT, SPEED_SCALE, TOKEN, permit_topic, token_topic
from hullguard.io.ros.types import Message, new

TICK_S = 0.05  # between two tokens, and at most between two commands
LONGEST_LEASE_S = 3.0  # above the largest `valid_s`
_log = logging.getLogger("hullguard")


class Lease:
    """The allowed speed scale, by this machine's clock alone. It starts at zero."""

    def __init__(self) -> None:
        self.ends_s = -math.inf
        self._speed_scale = 0.0
        self._sent_s: dict[int, float] = {}

    def new_token(self, now_s: float) -> int:
        self._sent_s = {token: sent_s for token, sent_s in self._sent_s.items() if now_s - sent_s < LONGEST_LEASE_S}
        token = 1 + secrets.randbits(63)  # a guard that has heard of none answers with 0
        self._sent_s[token] = now_s
        return token

    def renew(self, permit: Message) -> None:
        """A permit that can't be believed ends the one before it."""
        sound = permit.token in self._sent_s and 0 <= permit.speed_scale <= 1 and permit.lease_s <= LONGEST_LEASE_S
        self.ends_s = self._sent_s[permit.token] + permit.lease_s if sound else -math.inf
        self._speed_scale = permit.speed_scale

    def speed_scale(self, now_s: float) -> float:
        return self._speed_scale if now_s < self.ends_s else 0.0


def watch(bus: Bus, robot: str, controller_topic: str, ending: threading.Event) -> None:
    """Until `ending` is set. Its first and last commands are zero."""
    command = bus.publisher(controller_topic, SPEED_SCALE, latched=True)
    try:
        command(new(SPEED_SCALE, factor=0.0))
        lease, permits = Lease(), LatestValue[Message]()
        send_token = bus.publisher(token_topic(bus.settings, robot), TOKEN)
        bus.subscribe(permit_topic(bus.settings, robot), PERMIT, permits.put)
        tick_s, reported = -math.inf, None
        while not ending.is_set():
            now_s = time.monotonic()
            command(new(SPEED_SCALE, factor=lease.speed_scale(now_s)))
            held = now_s < lease.ends_s
            if now_s >= tick_s:
                send_token(new(TOKEN, data=lease.new_token(now_s)))
                tick_s = now_s + TICK_S
                state = _state(held, command.is_read, controller_topic)
                # Only while stopped: a blocked log must not keep the next zero back.
                if state != reported and not held:
                    _log.warning("%s: %s", robot, state)
                reported = state
            if permit := permits.take((min(tick_s, lease.ends_s) if held else tick_s) - time.monotonic()):
                lease.renew(permit)
    finally:
        command(new(SPEED_SCALE, factor=0.0))


def _state(held: bool, is_read: bool, controller_topic: str) -> str:
    unheard = "" if is_read else f" No controller has been found on {controller_topic}."
    return "" if held else f"stopped, for want of a fresh verdict.{unheard}"
