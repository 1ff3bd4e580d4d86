"""Tells one robot, and its watchdog, how fast it may move."""

from collections.abc import Callable

from hullguard.io.ros.bus import Bus
from hullguard.io.ros.permits import PERMIT, SPEED_SCALE, TOKEN, permit_topic, token_topic
from hullguard.io.ros.types import Message, new


class SpeedSender:
    def __init__(self, bus: Bus, robot: str, clock: Callable[[], float]) -> None:
        settings = bus.settings
        self._clock = clock
        self._heard = 0, clock()  # the watchdog's newest token, and when it came
        self._permit = bus.publisher(permit_topic(settings, robot), PERMIT)
        topic = settings.speed_scale_topics.get(robot, settings.topic(robot, "speed_scale"))
        self._factor = bus.publisher(topic, SPEED_SCALE, latched=True) if "speed_scale" in settings.publish else None
        bus.subscribe(token_topic(settings, robot), TOKEN, self._hear)
        self.stop()

    def send(self, speed_scale: float, until_s: float) -> None:
        token, heard_s = self._heard
        factor = speed_scale if 0 < speed_scale <= 1 and self._clock() < until_s else 0.0
        self._permit(new(PERMIT, token=token, lease_s=until_s - heard_s, speed_scale=factor))
        if self._factor:
            self._factor(new(SPEED_SCALE, factor=factor))

    def stop(self) -> None:
        self.send(0.0, self._heard[1])

    def _hear(self, token: Message) -> None:
        self._heard = token.data, self._clock()
