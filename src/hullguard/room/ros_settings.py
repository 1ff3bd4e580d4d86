"""The room file's `[ros]` table. docs/ros.md explains each key."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, StrictInt, model_validator

from hullguard.room.validation import Table

# From a verdict, or its expiry, to the watchdog's command. It sleeps until that very moment, so this is room for
# the scheduler, and no guarantee: Python on a stock kernel is not real-time.
WATCHDOG_S = 0.05

Output = Literal["people", "keep_out", "markers", "planning_scene", "speed_scale", "diagnostics"]


def check_topic(topic: str) -> str:
    if not re.fullmatch(r"(/[A-Za-z_][A-Za-z0-9_]*)+", topic):
        raise ValueError(
            f"{topic!r} is no ROS name. Write it like /arm/joint_states: letters, digits and _ after each /"
        )
    return topic


def _check_host(host: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", host):
        raise ValueError(f"{host!r} is neither a name nor an IPv4 address")
    return host


Topic = Annotated[str, AfterValidator(check_topic)]
Host = Annotated[str, AfterValidator(_check_host)]


class RosSettings(Table):
    domain: Annotated[StrictInt, Field(ge=0, le=232)] = 0
    namespace: Topic = "/hullguard"
    frame: Annotated[str, Field(min_length=1)] = "world"
    interface: Host | None = None  # None: loopback
    peers: tuple[Host, ...] = ()
    publish: tuple[Output, ...] = get_args(Output)
    planning_scene_topic: Topic = "/planning_scene"
    speed_scale_topics: dict[str, Topic] = Field(default_factory=dict)  # by robot

    @model_validator(mode="after")
    def _check_network(self) -> Self:
        if bool(self.interface) != bool(self.peers):
            raise ValueError("to reach other machines, give both interface and peers; for this machine alone, neither")
        return self

    def topic(self, *parts: str) -> str:
        """A name under the namespace. What ROS does not allow in a robot's or a camera's name becomes `_`."""
        return "/".join([self.namespace, *(re.sub(r"^(?=\d)|[^A-Za-z0-9_]", "_", part) for part in parts)])
