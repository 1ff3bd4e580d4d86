"""Everything that is measured of a room."""

from dataclasses import dataclass

from hullguard.mapping.visibility import Visibility
from hullguard.room.room import Room
from hullguard.tools.check.agreement import Agreement
from hullguard.tools.check.coverage import BlindSpots, Coverage
from hullguard.tools.check.footage import Footage, watch, why_no_footage
from hullguard.tools.check.suggestion import Suggestion, suggest


@dataclass(frozen=True, eq=False)
class Examination:
    room: Room
    coverage: Coverage
    blind_spots: BlindSpots
    blind_spots_without: dict[str, BlindSpots]  # by the camera that is lost
    blind_spots_over_travel: BlindSpots | None  # None without a robot
    suggestion: Suggestion | None
    no_footage: str | None  # why the next two are None
    footage: Footage | None
    agreement: Agreement | None

    @classmethod
    def of(cls, room: Room, seconds: float) -> "Examination":
        """Watches at most `seconds` of footage; with 0, none."""
        visibilities = [Visibility(camera, room) for camera in room.cameras]
        no_footage = why_no_footage(room) if seconds else "No footage was asked for."
        footage = None if no_footage else watch(room, visibilities, seconds)
        coverage = Coverage(room, visibilities, footage.joint_values if footage else {})
        return cls(
            room,
            coverage,
            coverage.blind_spots(coverage.seen),
            {name: coverage.blind_spots(coverage.without(n)) for n, name in enumerate(room.camera_names)},
            coverage.blind_spots_over_travel() if room.robots else None,
            suggest(coverage),
            no_footage,
            footage,
            Agreement.of(footage.outlines, room.settings.stills) if footage else None,
        )
