"""An examination, on one page that needs no other file."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from hullguard.tools.check import plans, views
from hullguard.tools.check.agreement import MAX_LAG_S, MAX_MISS_DEG, MAX_TURN_DEG
from hullguard.tools.check.coverage import HAND_M, TRAVEL_POSES
from hullguard.tools.check.examination import Examination
from hullguard.tools.check.findings import Finding, Status, conclusion
from hullguard.tools.pages import html
from hullguard.tools.pages.html import Html, figure, legend, tag

_HEIGHTS_M = {"ankles": 0.2, "hips": 1.0, "heads": 1.7}


def check_page(examined: Examination, findings: Sequence[Finding], pictures: bool) -> bytes:
    """`findings` come with the worst first."""
    room, drawn = examined.room, plans.Plans(examined.coverage)
    when = datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z")
    rows = [(tag("span", each.status, class_=f"badge {each.status}"), each.topic, each.text) for each in findings]
    return html.page(
        f"Hullguard check: {room.folder.resolve().name}",
        tag("p", f"{len(room.cameras)} cameras, checked {when}. Hullguard is not a certified safety device."),
        tag("div", conclusion(findings), class_=f"banner {findings[0].status}"),
        tag("div", html.table([("Result", "Check", "Finding"), *rows], 3), class_="findings"),
        _views(examined, pictures),
        _cameras(examined),
        _counts(examined, drawn),
        _blind_spots(examined, drawn),
        _suggestion(examined, drawn),
    )


def _key(colours: dict[str, views.Colour]) -> Html:
    return legend((name, f"rgb{colour}") for name, colour in colours.items())


def _views(examined: Examination, pictures: bool) -> Iterator[Html]:
    room, footage = examined.room, examined.footage
    shown = footage.shown if footage and pictures else {}
    yield tag("h2", "Views")
    text = (
        "The grid must lie on the floor, and the furniture and robots on the real ones."
        if shown
        else "What each camera should see, by the room file alone. This page holds no camera picture."
    )
    if unposed := [robot.name for robot in room.robots if not footage or robot.name not in footage.joint_values]:
        text += f" No joint values were read for {', '.join(unposed)}: each joint is drawn as near to zero as it goes."
    yield tag("p", text)
    colours = {"floor, 1 m grid": views.FLOOR, "bounds": views.BOUNDS, "furniture": views.FURNITURE}
    yield _key(colours | {"robot": views.ROBOT} | ({"people found": views.PERSON} if shown else {}))
    figures = []
    for camera in room.cameras:
        frame, seen = shown.get(camera.name, (None, None))
        picture, mask = frame.picture if frame else None, seen.mask if seen else None
        view = views.drawn_view(camera, room, examined.coverage.robots, picture, mask)
        figures.append(figure(html.image(view, f"The view of {camera.name}", "jpeg"), camera.name))
    yield tag("div", figures, class_="grid", style="--cell:420px")


def _cameras(examined: Examination) -> Iterator[Html]:
    def cell(value: float | None, form: str) -> str:
        return tag("span", Status.UNCHECKED, class_="faint") if value is None else form.format(value)

    rows: list[Sequence[str]] = [("Camera", "Miss", "Turn", "Lag", "Compared", "Hand in picture", "Hand in silhouette")]
    for number, visibility in enumerate(examined.coverage.visibilities):
        own = examined.agreement.standings[number] if examined.agreement else None
        hand_px, finer = examined.coverage.hand_px(visibility), visibility.camera.size_wh[0] / visibility.size_wh[0]
        rows.append(
            (
                visibility.camera.name,
                cell(own.miss_deg if own else None, "{:.2f}°"),
                cell(own.turn_deg if own else None, "{:.1f}°"),
                cell(own.lag_s if own else None, "{:+.2f} s"),
                str(own.comparisons if own else 0),
                "sees nothing" if hand_px is None else "{:.0f} / {:.0f} px".format(*hand_px * finer),
                "sees nothing" if hand_px is None else "{:.1f} / {:.1f} px".format(*hand_px),
            )
        )
    yield tag("h2", "Cameras")
    yield tag(
        "p",
        f"The miss is the median angle from a camera's outline of the people to the others' (limit {MAX_MISS_DEG}°). "
        f"The turn and the lag are those that fit best. They count from {MAX_TURN_DEG}° and {MAX_LAG_S} s, if undoing "
        f"them helps clearly. A hand is {HAND_M * 100:.0f} cm wide, at the median distance / at the far tenth.",
    )
    yield html.table(rows)


def _counts(examined: Examination, drawn: plans.Plans) -> Iterator[Html]:
    low_m, high_m = examined.room.grid.bounds_m[:, 2]
    heights_m = {name: z for name, z in _HEIGHTS_M.items() if low_m <= z < high_m} or {"middle": (low_m + high_m) / 2}
    yield tag("h2", "How many cameras see each place")
    yield tag("p", "It takes two cameras to place a body, and three to keep doing so when one is blocked.")
    yield _key({**plans.COUNTS, "furniture": plans.SOLID, "robot": plans.ROBOT})
    yield tag(
        "div", (figure(drawn.counts_at(z), f"At {z:g} m: {name}") for name, z in heights_m.items()), class_="grid"
    )


def _blind_spots(examined: Examination, drawn: plans.Plans) -> Iterator[Html]:
    cases = [("With all cameras", examined.blind_spots, None)] + [
        (f"Without {name}", spots, name) for name, spots in examined.blind_spots_without.items()
    ]
    if examined.blind_spots_over_travel:
        cases.insert(1, (f"In any of {TRAVEL_POSES} poses of the robots", examined.blind_spots_over_travel, None))
    yield tag("h2", "Blind spots")
    yield tag("p", "Places that no camera sees, and in which a crouching person fits.")
    yield _key({"blind spot": plans.BLIND, "furniture": plans.SOLID, "robot": plans.ROBOT})
    figures = (figure(drawn.blind(spots, lost), f"{title}: {spots.area_m2:.1f} m²") for title, spots, lost in cases)
    yield tag("div", figures, class_="grid")


def _suggestion(examined: Examination, drawn: plans.Plans) -> Iterator[Html]:
    yield tag("h2", "One more camera")
    if (best := examined.suggestion) is None:
        yield tag("p", "None of the places that were tried adds to what two cameras see.")
        return
    text = (
        f"Of the places tried, this one helps most. Two cameras would see {best.share_seen_twice:.1%} of the space "
        f"instead of {examined.coverage.share_seen_twice(examined.coverage.seen):.1%}, and blind spots would cover "
        f"{best.blind_spots.area_m2:.1f} m² instead of {examined.blind_spots.area_m2:.1f} m². As a planned camera:"
    )
    plan = figure(drawn.blind(best.blind_spots, extra=best.camera), "Blind spots with the extra camera, in blue")
    yield tag("div", plan, tag("div", tag("p", text), tag("pre", best.toml)), class_="grid")
