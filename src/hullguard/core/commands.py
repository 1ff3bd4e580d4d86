"""What an operator or a program may tell a running guard. They are plain values, so that a recording can hold them."""

from dataclasses import dataclass

from hullguard.core.arrays import Point


@dataclass(frozen=True)
class Reset:
    pass


@dataclass(frozen=True)
class ConfirmEmpty:
    operator: str
    time_s: float | None = None  # when it was given, on the room's clock; None before the first map


@dataclass(frozen=True)
class Accept:
    object_id: int
    operator: str


@dataclass(frozen=True)
class Attach:
    robot: str
    name: str
    link: str
    box_m: tuple[Point, Point]  # in the link's frame


@dataclass(frozen=True)
class Detach:
    robot: str
    name: str


@dataclass(frozen=True)
class Interrupt:
    """The robots were stopped between two maps."""


Command = Interrupt | Reset | ConfirmEmpty | Accept | Attach | Detach
