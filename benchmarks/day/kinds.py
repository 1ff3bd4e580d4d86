"""What happens in each kind of episode."""

from collections.abc import Callable
from functools import partial

from benchmarks.day import shapes
from benchmarks.day.actor import Actor
from benchmarks.day.prop import Prop
from benchmarks.day.stage import Light, Stage
from benchmarks.day.xray_room import CABINET_PLAN_M, DOOR_HEIGHT_M, DOOR_WIDTH_M
from training.photos import Picture
from training.render.meshes import Mesh, box

ONE_SIDE = (Light(west=0), Light(east=0))
INFRARED, FLICKER = Light(infrared=True), Light(flicker=0.2)
OVERLAID_LIGHTS = (*ONE_SIDE, Light(0.3, 0.3), Light(1.6, 1.6), INFRARED, FLICKER)
OVERLAID_SHARE = 0.35
HANDS_M = 0.55  # ahead of the hips of someone who pushes
SETTLING_S = 7.0  # of empty room after each event, so that a wait over the targets can be told from one under them


def visit(stage: Stage, scale: float | None = None) -> None:
    actor = stage.actor(scale=scale)
    stage.enter(actor, stage.near)
    actor.do(0.8, reach=1)
    actor.do(stage.rng.uniform(1, 3))
    actor.do(0.5, reach=0)
    stage.leave(actor)


def crawling(stage: Stage) -> None:
    actor = stage.actor()
    actor.walk(stage.outside)
    actor.face(180)
    actor.do(1.0, crawl=1)
    actor.speed_m_per_s = stage.rng.uniform(0.6, 0.8)
    actor.walk(stage.inside, (stage.near[0] + 0.5, stage.near[1] - 0.3))
    actor.do(2.0)
    actor.do(1.5, yaw=actor.timeline.last("yaw") + 170)
    stage.leave(actor)


def start_leaving(stage: Stage) -> None:
    stage.leave(stage.actor((stage.inside[0] - stage.rng.uniform(0.1, 1.2), stage.inside[1] + 0.2)))


def start_occupied(stage: Stage) -> None:
    first, second = stage.actor(stage.near), stage.actor((stage.bedside[0] - 0.4, stage.bedside[1]))
    first.do(stage.rng.uniform(2, 4))
    stage.leave(first)
    second.do(first.time_s - 2)
    stage.leave(second, stage.aisle)


def relit(stage: Stage, *choices: Light) -> None:
    """The light changes in the empty room, and then someone comes."""
    _change_first(stage, choices[stage.rng.integers(len(choices))])
    visit(stage)


def darkness(stage: Stage) -> None:
    actor = stage.actor()
    stage.enter(actor, stage.near)
    stage.lights += [(actor.time_s + 1, Light(0.002, 0.002)), (actor.time_s + 3, Light())]
    actor.do(stage.rng.choice([1.5, 4.5]))  # they set off in the dark, or wait for the light
    actor.walk((stage.near[0] + 0.3, stage.bedside[1]))
    actor.do(2.0)
    stage.leave(actor, stage.aisle)


def dark_room(stage: Stage) -> None:
    stage.black = True
    visit(stage)


def hard_shadows(stage: Stage) -> None:
    """Spotlights, under which the robot's own shadow has sharp edges."""
    stage.blur_m, stage.shade = 0.02, 1.0
    visit(stage)


def door(stage: Stage) -> None:
    """The leaf is shut in the empty view, and opens into the room."""
    room, actor = stage.room, stage.actor()
    panel = box((0.02, DOOR_WIDTH_M / 2, DOOR_HEIGHT_M / 2), (0.04, DOOR_WIDTH_M, DOOR_HEIGHT_M), room.paints.any())
    leaf = stage.add(Prop([panel], x=room.x, y=room.door_y - DOOR_WIDTH_M / 2))
    past_leaf = room.x - DOOR_WIDTH_M - 0.4, room.door_y
    actor.walk(stage.outside)
    for spots in ((past_leaf, stage.near, past_leaf), (stage.outside, stage.away)):
        leaf.timeline.move(actor.time_s, 1.2, yaw=90)
        actor.do(1.0)
        actor.walk(spots[0])
        leaf.timeline.move(actor.time_s, 1.5, yaw=0)
        actor.walk(spots[1])
        actor.do(2.0 * (len(spots) - 2))
        actor.walk(*spots[2:])


def trolley(stage: Stage) -> None:
    length_m, width_m, height_m = stage.rng.uniform((0.6, 0.45, 0.8), (0.9, 0.6, 1.0))
    load = box((0, 0, height_m + 0.08), stage.rng.uniform((0.2, 0.2, 0.16), (0.5, 0.4, 0.17)), stage.room.paints.any())
    drawers = box((0, 0, height_m / 2 + 0.08), (length_m - 0.02, width_m - 0.02, height_m - 0.3), _cloth(stage))
    parts = [*shapes.trolley(stage.room.paints, length_m, width_m, height_m), load]
    _wheel_in(stage, [*parts, drawers] if stage.rng.random() < 0.5 else parts, length_m)


def patient_wheeled(stage: Stage) -> None:
    body, height_m = stage.avatar().posed(stage.rng, "lie"), stage.rng.uniform(0.65, 0.85)
    on_top = [part.moved((0, 0, height_m - 0.02)) for part in (body, shapes.cover(stage.rng, _cloth(stage), body))]
    _wheel_in(stage, [*shapes.trolley(stage.room.paints, 2.0, 0.75, height_m), *on_top], 2.0)


def cabinet(stage: Stage, stays: bool) -> None:
    room, actor, ahead_m = stage.room, stage.actor(), CABINET_PLAN_M[0] / 2 + HANDS_M
    x, y = room.cabinet_at[0] - ahead_m, room.cabinet_at[1]
    stage.enter(actor, (x + 0.05, y - 0.8), (x, y))
    actor.face(0, reach=1)
    room.cabinet.held_by(actor, ahead_m)
    room.cabinet.timeline.move(actor.time_s, 0.01, held=1)
    actor.speed_m_per_s = stage.rng.uniform(0.8, 1.0)
    if stays:
        y = room.scanner_y - stage.rng.uniform(0, 0.3)
        actor.walk((x + 0.05, y), turning=False)
        _let_go(actor, room.cabinet, x=x + 0.05 + ahead_m, y=y)
        stage.leave(actor, (x + 0.05, stage.aisle[1]), stage.aisle)
    else:
        actor.walk((room.x - 1.5, room.door_y), stage.outside, stage.away, turning=False)


def small_box(stage: Stage) -> None:
    actor, size_m = stage.actor(), stage.rng.uniform((0.15, 0.12, 0.08), (0.3, 0.25, 0.2))
    x, y = stage.room.clear_x + 0.15, stage.near[1]
    prop = stage.add(Prop([box((0, 0, size_m[2] / 2), size_m, _cloth(stage))], x=x, y=y, yaw=160, held=1))
    prop.held_by(actor, 0.42, 1.0)
    actor.timeline.move(0, 0.1, reach=1)
    stage.enter(actor, (x + 0.55, y))
    prop.timeline.move(actor.time_s, 0.45, held=0)
    actor.do(1.0, reach=0)
    stage.leave(actor)


def garment(stage: Stage, brought: bool) -> None:
    room, rng = stage.room, stage.rng
    cloth = stage.avatar().garment(rng) if rng.random() < 0.5 else shapes.apron(rng, room.paints.colour())
    y = room.scanner_y + rng.uniform(-0.5, 0.1)
    prop = stage.add(Prop([cloth], x=0.06 - room.x, y=y, z=rng.uniform(1.55, 1.8), held=brought))
    actor, corner = stage.actor(), (0.6 - room.x, room.bed_side_y + 0.36)
    prop.held_by(actor, 0.45, 1.25, 180)
    actor.timeline.move(0, 0.1, reach=brought)
    stage.enter(actor, stage.aisle, corner, (corner[0], y))
    actor.face(180)
    prop.timeline.move(actor.time_s, 0.8, held=0)
    actor.do(0.8, reach=2 * brought)
    actor.do(0.5, reach=0)
    stage.leave(actor, corner, stage.aisle)


def sheet(stage: Stage, brought: bool) -> None:
    actor, flat = stage.actor(), shapes.sheet(stage.rng, _cloth(stage), stage.room.bed_size_m - (0.15, 0.02))
    _make_bed(stage, actor, brought, flat)


def patient(stage: Stage, stays: bool) -> None:
    room, actor = stage.room, stage.actor()
    sitting_y = room.bed_side_y - 0.25
    stage.enter(actor, stage.aisle, stage.bedside)
    actor.face(90)
    yaw_deg = actor.timeline.last("yaw")
    actor.do(1.0, y=sitting_y, hip=1, knee=1, on_bed=1)
    actor.do(1.0, y=room.bed_y, yaw=yaw_deg - 90, knee=0)
    actor.do(1.2, hip=0, recline=1)
    body = actor.meshes(actor.state(actor.time_s))[0].moved((-room.bed_x, -room.bed_y, -room.bed_m))
    cover, nurse = shapes.cover(stage.rng, _cloth(stage), body), stage.actor()
    nurse.time_s = actor.time_s - 5
    blanket = _make_bed(stage, nurse, True, cover, shapes.rumpled(stage.rng, cover))
    actor.time_s = nurse.time_s + (6 if stays else 1)
    if stays:  # nothing in the pictures changes but their noise
        stage.noise, room.scanner.halt_s = stage.rng.uniform(4, 7), nurse.time_s - 5
    else:
        blanket.timeline.move(actor.time_s + 0.2, 1.0, form=2)
        actor.do(1.2, hip=1, recline=0)
        actor.do(1.0, y=sitting_y, yaw=yaw_deg, knee=1)
        actor.do(1.0, y=stage.bedside[1], hip=0, knee=0, on_bed=0)
        stage.leave(actor, stage.aisle)


KINDS: dict[str, Callable[[Stage], None]] = {
    "trolley": trolley,
    "sheet-laid": partial(sheet, brought=True),
    "sheet-removed": partial(sheet, brought=False),
    "garment-hung": partial(garment, brought=True),
    "garment-hanging": partial(garment, brought=False),
    "box": small_box,
    "side-off": lambda stage: relit(stage, *ONE_SIDE),
    "darkness": darkness,
    "start-leaving": start_leaving,
    "start-occupied": start_occupied,
    "infrared": lambda stage: relit(stage, INFRARED),
    "flicker": lambda stage: relit(stage, FLICKER),
    "cabinet-out": partial(cabinet, stays=False),
    "cabinet-moved": partial(cabinet, stays=True),
    "dark-room": dark_room,
    "door": door,
    "patient-stays": partial(patient, stays=True),
    "patient-leaves": partial(patient, stays=False),
    "patient-wheeled": patient_wheeled,
    "child": lambda stage: visit(stage, scale=stage.rng.uniform(0.52, 0.68)),
    "crawling": crawling,
    "hard-shadows": hard_shadows,
}
_OWN_LIGHT = ("side-off", "darkness", "infrared", "flicker", "dark-room")


def kind_of(seed: int) -> str:
    return list(KINDS)[seed % len(KINDS)]


def direct(stage: Stage, kind: str) -> None:
    """Script an episode. Some get a change of light too: in the empty room, or while people are about."""
    rng = stage.rng
    overlaid = rng.random() < OVERLAID_SHARE and kind not in _OWN_LIGHT
    light, first = OVERLAID_LIGHTS[rng.integers(len(OVERLAID_LIGHTS))], rng.random() < 0.5
    if overlaid and first and not kind.startswith("start"):
        _change_first(stage, light)
    KINDS[kind](stage)
    if overlaid and len(stage.lights) == 1:
        done_s = max(actor.time_s for actor in stage.actors)
        during_s = stage.start_s + rng.uniform(0.35, 0.6) * (done_s - stage.start_s)
        stage.lights.append((done_s + SETTLING_S - 2 if first or kind == "start-leaving" else during_s, light))


def _change_first(stage: Stage, light: Light) -> None:
    stage.lights.append((stage.start_s + 0.1, light))
    stage.start_s += SETTLING_S - 2  # the corridor takes the rest


def _cloth(stage: Stage) -> Picture:
    paints = stage.room.paints
    return (paints.colour, paints.large_surface, lambda: paints.grey(215, 245))[stage.rng.integers(3)]()


def _wheel_in(stage: Stage, parts: list[Mesh], length_m: float) -> None:
    room, ahead_m = stage.room, length_m / 2 + HANDS_M
    # The load goes ahead, so it needs the far side of the corridor.
    far_x = room.x + length_m + 0.7
    actor, prop = stage.actor((far_x, stage.away[1] - 0.4)), stage.add(Prop(parts, held=1))
    prop.held_by(actor, ahead_m)
    actor.timeline.move(-1, 0.1, yaw=180, reach=1)
    actor.time_s, actor.speed_m_per_s = stage.start_s - 1, stage.rng.uniform(1.0, 1.2)
    x, y = room.clear_x + length_m / 2, room.door_y + (0.0 if length_m > 1 else stage.rng.uniform(0.1, 0.6))
    actor.walk((far_x, room.door_y), (room.x - 0.1, room.door_y), (x + ahead_m, y), turning=False)
    _let_go(actor, prop, x=x, y=y, yaw=180)
    actor.walk(stage.outside, stage.away)


def _let_go(actor: Actor, prop: Prop, **pose: float) -> None:
    prop.timeline.move(actor.time_s, 0.01, held=0, **pose)
    actor.do(1.0, reach=0)


def _make_bed(stage: Stage, actor: Actor, brought: bool, cloth: Mesh, *later: Mesh) -> Prop:
    """Spread a cloth on the bed, or take it off, and leave."""
    room, forms = stage.room, ([form] for form in (shapes.bundled(cloth), cloth, *later))
    prop = stage.add(Prop(*forms, x=room.bed_x, y=room.bed_y, z=room.bed_m, held=brought, form=not brought))
    prop.held_by(actor, 0.4, 1.0)
    actor.timeline.move(0, 0.1, reach=brought)
    stage.enter(actor, stage.aisle, stage.bedside)
    actor.face(-90)
    prop.timeline.move(actor.time_s + 0.4, 1.4, held=not brought, form=brought)
    actor.do(0.8, bend=1, reach=1)
    actor.do(0.8)
    actor.do(0.6, bend=0, reach=not brought)
    stage.leave(actor, stage.aisle)
    return prop
