"""The room file's keys for separation, patient mode and zones. docs/verdicts.md explains each."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from hullguard.room.validation import Box, Coordinate, Number, Table

WALKING_M_PER_S = 1.6  # ISO 13855

Length = Annotated[Number, Field(ge=0, le=5)]
Duration = Annotated[Number, Field(ge=0, le=10)]
Speed = Annotated[Number, Field(gt=0, le=10)]


class PatientMode(Table):
    zone_m: Box  # in the room's frame; with `carriers`, in the frame of the first
    carriers: tuple[str, ...] = ()
    creep_m_per_s: Speed = 0.05
    creep_within_m: Length | None = None  # None: within the separation that anyone else gets
    human_speed_m_per_s: Annotated[Number, Field(ge=0, le=10)] = WALKING_M_PER_S
    intrusion_m: Length = 0.85


class SeparationSettings(Table):
    speed_m_per_s: Speed = 2.0  # of the robot's fastest point, at a speed scale of 1
    braking_s: Annotated[Duration, Field(gt=0)] = 0.5  # from that speed to rest
    reaction_s: Duration = 0.15
    human_speed_m_per_s: Speed = WALKING_M_PER_S
    intrusion_m: Length = 0.85
    map_error_m: Length = 0.05
    robot_error_m: Length = 0.02
    resume_s: Duration = 0.5


class ZoneSettings(Table):
    name: str
    box_m: Box | None = None
    polygon_m: Annotated[tuple[tuple[Coordinate, Coordinate], ...], Field(min_length=3)] | None = None

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if (self.box_m is None) == (self.polygon_m is None):
            raise ValueError("give either box_m or polygon_m")
        return self
