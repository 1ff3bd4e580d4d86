"""Everything that can go wrong while running, by name, with its consequence."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum


class FaultKind(StrEnum):
    UNTRUSTED = "untrusted"
    SILENT = "silent"
    LATE = "late"
    FROZEN = "frozen"
    COVERED = "covered"
    DARK = "dark"
    DAZZLED = "dazzled"
    UNFAMILIAR_LIGHT = "unfamiliar_light"
    BLURRED = "blurred"
    RESIZED = "resized"
    DISAGREES = "disagrees"
    MOVED = "moved"
    SWAPPED = "swapped"
    MISCALIBRATED = "miscalibrated"
    UNVERIFIED = "unverified"
    LOW_COVERAGE = "low_coverage"
    NO_EMPTY_VIEW = "no_empty_view"
    STALE_JOINTS = "stale_joints"
    ROBOT_MISMATCH = "robot_mismatch"
    PERSON_LOST = "person_lost"
    NOT_LIVE = "not_live"
    HUNG = "hung"
    CRASHED = "crashed"
    ENDED = "ended"


HALTS = FaultKind.HUNG, FaultKind.CRASHED, FaultKind.ENDED  # there is no map


class Consequence(Enum):
    BLIND = "the camera is blind"
    STOP = "stop"
    STOP_UNTIL_RESET = "stop until reset"


@dataclass(frozen=True)
class Response:
    consequence: Consequence  # a camera with any fault is blind as well
    advice: str


RESPONSES = {
    FaultKind.UNTRUSTED: Response(Consequence.BLIND, "Wait: it has not yet shown itself to be well."),
    FaultKind.SILENT: Response(Consequence.BLIND, "Check its cable, power, address and password."),
    FaultKind.LATE: Response(Consequence.BLIND, "Check the network, its clock, and the load on this computer."),
    FaultKind.FROZEN: Response(Consequence.BLIND, "Restart the camera."),
    FaultKind.COVERED: Response(Consequence.BLIND, "Remove what is in front of it."),
    FaultKind.DARK: Response(Consequence.BLIND, "Raise the light or its exposure."),
    FaultKind.DAZZLED: Response(Consequence.BLIND, "Shade it, or lower its exposure."),
    FaultKind.UNFAMILIAR_LIGHT: Response(Consequence.BLIND, "Restore the light, or confirm that the room is empty."),
    FaultKind.BLURRED: Response(Consequence.BLIND, "Clean and focus its lens."),
    FaultKind.RESIZED: Response(Consequence.BLIND, "Restore the size in which it was calibrated."),
    FaultKind.DISAGREES: Response(Consequence.BLIND, "Check its calibration, and declare what hides its view."),
    FaultKind.MOVED: Response(Consequence.STOP_UNTIL_RESET, "Turn it back or calibrate it again, then reset."),
    FaultKind.SWAPPED: Response(Consequence.STOP_UNTIL_RESET, "Check which stream is whose, then reset."),
    FaultKind.MISCALIBRATED: Response(
        Consequence.STOP, "Run `hullguard check`, and mend the streams or the calibration."
    ),
    FaultKind.UNVERIFIED: Response(Consequence.STOP, "Walk slowly through the room, where the cameras see you."),
    FaultKind.LOW_COVERAGE: Response(Consequence.STOP, "Mend the cameras that are at fault."),
    FaultKind.NO_EMPTY_VIEW: Response(
        Consequence.STOP, "See that nobody is in the room, then confirm that it is empty."
    ),
    FaultKind.STALE_JOINTS: Response(Consequence.STOP, "Send every joint, in radians and metres, with every map."),
    FaultKind.ROBOT_MISMATCH: Response(
        Consequence.STOP_UNTIL_RESET, "Check its base, its model and its joint values, then reset."
    ),
    FaultKind.NOT_LIVE: Response(Consequence.STOP, "To let a recording drive a simulated robot, add --drive."),
    FaultKind.PERSON_LOST: Response(Consequence.STOP_UNTIL_RESET, "Look for them. If the stop stays, reset."),
    FaultKind.HUNG: Response(Consequence.STOP, "Check the load on this computer."),
    FaultKind.CRASHED: Response(Consequence.STOP, "Read the log."),
    FaultKind.ENDED: Response(Consequence.STOP, "Start Hullguard again."),
}


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    camera: str | None = None
    robot: str | None = None
    detail: str = field(default="", compare=False)  # what was found, in a sentence

    @property
    def response(self) -> Response:
        return RESPONSES[self.kind]

    @property
    def advice(self) -> str:
        """A camera whose footage has ended has no cable to check."""
        ended = self.kind is FaultKind.SILENT and self.detail
        return ended or f"{self.detail} {self.response.advice}".lstrip()

    @property
    def stops(self) -> bool:
        return self.response.consequence is not Consequence.BLIND

    def __str__(self) -> str:
        return f"{self.camera or self.robot or 'room'}: {self.kind}"
