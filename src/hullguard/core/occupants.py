"""The persons and the objects of one map."""

from dataclasses import dataclass, field
from enum import StrEnum

from hullguard.core.arrays import Ints, Point


@dataclass(frozen=True)
class Person:
    id: int
    centre_m: Point
    box_m: tuple[Point, Point]  # the lowest and the highest corner
    volume_l: float  # of their voxels, which is about twice the body's own
    velocity_m_per_s: Point
    seen: bool  # False for someone who is remembered; their place is then where they were last seen
    voxels: Ints = field(repr=False, compare=False)  # (n, 3) indices


class ObjectKind(StrEnum):
    """It decides how far robots keep away. docs/objects.md has the terms."""

    POSSIBLE_PERSON = "possible_person"
    STILL = "still"
    SMALL = "small"
    ACCEPTED = "accepted"


@dataclass(frozen=True)
class SceneObject:
    """Something that the empty room does not hold, and that is not known to be a person. It may hide one."""

    id: int  # no person has the same
    centre_m: Point
    box_m: tuple[Point, Point]
    volume_l: float
    moving: bool
    voxels: Ints = field(repr=False, compare=False)
    kind: ObjectKind = ObjectKind.POSSIBLE_PERSON
