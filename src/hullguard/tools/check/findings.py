"""What the measurements mean for the room, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from hullguard.faults import Fault
from hullguard.room.parameters import MIN_MASK_PX_PER_M
from hullguard.room.room import Room
from hullguard.safety.reach import short_bounds
from hullguard.tools.check.agreement import MAX_LAG_S, MAX_MISS_DEG, MAX_TURN_DEG, Agreement, Repair
from hullguard.tools.check.coverage import HAND_M, TRAVEL_POSES
from hullguard.tools.check.examination import Examination
from hullguard.tools.check.footage import Footage

MIN_SEEN_TWICE, GOOD_SEEN_TWICE = 0.4, 0.75
_FAULTY_SHARE = 0.5  # of the frame sets
_WALK = "Have one person walk all over the room, in full view, and check again."


class Status(StrEnum):
    FAILED = "failed"
    WARNING = "warning"
    UNCHECKED = "unchecked"
    PASSED = "passed"


@dataclass(frozen=True)
class Finding:
    topic: str
    status: Status
    text: str


def findings_of(examined: Examination) -> list[Finding]:
    """The worst first."""
    room, footage, agreement = examined.room, examined.footage, examined.agreement
    if footage and agreement:
        found = [*_pictures(footage), *_agreement(agreement, room), *_timing(agreement, room), _latency(footage, room)]
    else:
        topics = "Pictures", "Agreement", "Time offsets", "Latency"
        found = [Finding(topic, Status.UNCHECKED, examined.no_footage or "") for topic in topics]
    found += [_coverage(examined), *_blind_spots(examined), _detail(examined), *_bounds(examined)]
    return sorted(found, key=lambda finding: list(Status).index(finding.status))


def is_unfit(findings: Sequence[Finding]) -> bool:
    return any(finding.status is Status.FAILED for finding in findings)


def conclusion(findings: Sequence[Finding]) -> str:
    counts = {status: sum(finding.status is status for finding in findings) for status in Status}
    tally = ", ".join(
        f"{count} {status}{'s' * (status is Status.WARNING and count > 1)}" for status, count in counts.items() if count
    )
    if is_unfit(findings):
        return f"Unfit: {tally}."
    return f"{'Nothing failed, but not all was checked' if counts[Status.UNCHECKED] else 'Nothing failed'}: {tally}."


def _pictures(footage: Footage) -> Iterator[Finding]:
    for (camera, kind), sets in footage.faults.items():
        status = Status.FAILED if sets >= _FAULTY_SHARE * footage.sets else Status.WARNING
        advice = Fault(kind, camera).response.advice
        yield Finding("Pictures", status, f"{camera}: {kind} in {sets} of {footage.sets} frame sets. {advice}")
    if not footage.faults:
        yield Finding("Pictures", Status.PASSED, f"Every camera gave a usable picture in {footage.sets} frame sets.")


def _repair_text(repair: Repair, room: Room) -> str:
    names = [room.camera_names[number] for number in repair.cameras]
    if repair.kind == "swapped":
        return f"{names[0]} and {names[1]} are swapped. Exchange their sources."
    if repair.kind == "turned":
        text = f"{names[0]} is turned by about {repair.amount:.1f} degrees from its calibration. Calibrate it again."
    else:
        config = room.settings.cameras[names[0]]
        key, value = (
            ("delay_s", config.delay_s + repair.amount)
            if config.stream
            else ("offset_s", config.offset_s - repair.amount)
        )
        side = "behind" if repair.amount > 0 else "ahead of"
        advice = f"Set its {key} to {value:.2f}." if value >= 0 or not config.stream else "Raise the others' delay_s."
        text = f"{names[0]} is {abs(repair.amount):.2f} s {side} the others. {advice}"
    return text + " Of two cameras, it may as well be the other." * (len(room.cameras) == 2)


def _agreement(agreement: Agreement, room: Room) -> Iterator[Finding]:
    found = [
        Finding("Agreement", Status.FAILED, _repair_text(repair, room))
        for repair in agreement.repairs
        if repair.kind != "late"
    ]
    repaired = {number for repair in agreement.repairs for number in repair.cameras}
    misses = {room.camera_names[n]: own.miss_deg for n, own in enumerate(agreement.standings) if n not in repaired}
    if apart := [f"{name} by {miss:.1f}" for name, miss in misses.items() if miss and miss > MAX_MISS_DEG]:
        text = (
            f"Cameras miss the others' people: {', '.join(apart)} degrees, and no turn, swap or delay explains it. "
            "Look at the views: calibrate again, or list mirrors and screens under ignore_px."
        )
        found.append(Finding("Agreement", Status.FAILED, text))
    for number, (name, own) in enumerate(zip(room.camera_names, agreement.standings, strict=True)):
        if number not in repaired and own.turn_deg and own.turn_deg >= MAX_TURN_DEG:
            text = f"{name} may be turned by {own.turn_deg:.1f} degrees, but the footage leaves doubt. {_WALK}"
            found.append(Finding("Agreement", Status.WARNING, text))
    if unknown := [name for name, miss in misses.items() if miss is None]:
        text = f"{', '.join(unknown)} saw too little of a person whom others saw too. {_WALK}"
        found.append(Finding("Agreement", Status.UNCHECKED, text))
    yield from found
    if not found and misses:
        worst = max(miss or 0 for miss in misses.values())
        text = f"{', '.join(misses)} agree on where people are, to {worst:.2f} degrees in the median."
        yield Finding("Agreement", Status.PASSED, text)


def _timing(agreement: Agreement, room: Room) -> Iterator[Finding]:
    late = [repair for repair in agreement.repairs if repair.kind == "late"]
    yield from (Finding("Time offsets", Status.FAILED, _repair_text(repair, room)) for repair in late)
    lags_s = {name: own.lag_s for name, own in zip(room.camera_names, agreement.standings, strict=True)}
    if room.settings.stills:
        yield Finding("Time offsets", Status.UNCHECKED, "Stills show no motion.")
    elif unknown := [name for name, lag_s in lags_s.items() if lag_s is None]:
        text = f"The motion in the footage does not tell for {', '.join(unknown)}. {_WALK}"
        yield Finding("Time offsets", Status.UNCHECKED, text)
    elif not late:
        worst_s = max(abs(lag_s or 0) for lag_s in lags_s.values())
        status = Status.PASSED if worst_s < MAX_LAG_S else Status.WARNING
        yield Finding("Time offsets", status, f"The largest offset is {worst_s:.2f} s, in steps of 0.02 s.")


def _latency(footage: Footage, room: Room) -> Finding:
    if not footage.latencies_s or len(footage.shown) < len(room.cameras):
        return Finding("Latency", Status.UNCHECKED, "There were too few frames to time.")
    median_s, worst_s, valid_s = np.median(footage.latencies_s), max(footage.latencies_s), room.settings.valid_s
    text = (
        f"This machine makes a map in {median_s * 1000:.0f} ms in the median, and took {worst_s * 1000:.0f} ms at "
        f"most. A verdict lasts {valid_s * 1000:.0f} ms."
    )
    if worst_s < valid_s:
        return Finding("Latency", Status.PASSED, text)
    # A recording may well be checked on another machine than the one that will guard the room.
    status = Status.FAILED if room.streams and median_s >= valid_s else Status.WARNING
    return Finding("Latency", status, f"{text} Robots stop when one runs out: free the machine, or raise valid_s.")


def _coverage(examined: Examination) -> Finding:
    share = examined.coverage.share_seen_twice(examined.coverage.seen)
    text = f"Two or more cameras see {share:.1%} of the space in which people can be."
    if share >= GOOD_SEEN_TWICE:
        return Finding("Coverage", Status.PASSED, text)
    status = Status.WARNING if share >= MIN_SEEN_TWICE else Status.FAILED
    return Finding("Coverage", status, f"{text} Add a camera, use wider lenses, or narrow bounds_m.")


def _blind_spots(examined: Examination) -> Iterator[Finding]:
    def finding(topic: str, bad: bool, warning: str, otherwise: str) -> Finding:
        return Finding(topic, Status.WARNING, warning) if bad else Finding(topic, Status.PASSED, otherwise)

    area_m2, travel = examined.blind_spots.area_m2, examined.blind_spots_over_travel
    places = "; ".join(f"x {x:.1f}, y {y:.1f}" for x, y in examined.blind_spots.centres_m[:3])
    warning = (
        f"A crouching person fits unseen on {area_m2:.1f} m² of floor, most of it around {places}. "
        "Such places are kept out at start-up, and whenever someone could have gone there."
    )
    yield finding("Blind spots", area_m2 > 0, warning, "There is no unseen place in which a crouching person fits.")
    name, worst = max(examined.blind_spots_without.items(), key=lambda pair: pair[1].area_m2)
    if len(examined.room.cameras) == 2:
        yield Finding("One camera lost", Status.WARNING, "With either of two cameras lost, the robots stop.")
    else:
        warning = f"The worst to lose is {name}: blind spots then cover {worst.area_m2:.1f} m²."
        yield finding("One camera lost", worst.area_m2 > area_m2, warning, "No camera's loss opens a blind spot.")
    if travel:
        warning = f"Over {TRAVEL_POSES} poses of the robots, blind spots cover {travel.area_m2:.1f} m² in all."
        otherwise = f"None of {TRAVEL_POSES} poses of the robots opens a blind spot."
        yield finding("Robot's travel", travel.area_m2 > area_m2, warning, otherwise)


def _detail(examined: Examination) -> Finding:
    sizes = {
        visibility.camera.name: examined.coverage.hand_px(visibility) for visibility in examined.coverage.visibilities
    }
    if useless := [name for name, size in sizes.items() if size is None]:
        return Finding("Detail", Status.FAILED, f"Nothing of the room is in sight of {', '.join(useless)}.")
    far_px, name = min((size[1], name) for name, size in sizes.items() if size is not None)
    text = f"A far hand is {far_px:.1f} pixels wide in the coarsest silhouette, that of {name}."
    if far_px >= MIN_MASK_PX_PER_M * HAND_M:
        return Finding("Detail", Status.PASSED, text)
    return Finding("Detail", Status.WARNING, f"{text} Whole people may be missed there: use a longer lens.")


def _bounds(examined: Examination) -> Iterator[Finding]:
    warnings = short_bounds(examined.room, examined.coverage.layout.entrances)
    yield from (Finding("Bounds", Status.WARNING, warning) for warning in warnings)
    if examined.room.robots and not warnings:
        yield Finding("Bounds", Status.PASSED, "Every way in is farther from each robot than its separation.")
