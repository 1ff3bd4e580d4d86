"""The rules of `keep_out` that need no past, one to a function. `keep_out` is their union with the remembered space."""

from collections.abc import Sequence

from hullguard.core.arrays import Floats
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels, union
from hullguard.mapping import parameters
from hullguard.mapping.estimate import Estimate
from hullguard.mapping.evidence import Evidence
from hullguard.mapping.layout import Layout, half_sides
from hullguard.mapping.stillness import Doubt
from hullguard.mapping.vacancy import Vacancy
from hullguard.perception.parameters import WALKER_VISIBLE_SHARE
from hullguard.room.grid import Grid


def visual_hull(estimate: Estimate, grid: Grid) -> Voxels:
    """What two or more cameras mark and none clears, if it is joined to a head's worth. No network can remove it."""
    hull = estimate.where(estimate.extraction.features.unanimous)
    return hull.erode(half_sides(parameters.HEAD_M, grid)).dilate(grid.steps(parameters.ARM_REACH_M), hull)


def likely_voxels(estimate: Estimate, expected: Voxels, grid: Grid) -> Voxels:
    """What the fusion network holds possible, near what it holds likely or near where a body just was."""
    possible = estimate.where(estimate.probability >= parameters.POSSIBLE_PROBABILITY)
    near = (estimate.likely | expected).dilate(grid.steps(parameters.ARM_REACH_M))
    return (possible & near).dilate_cross(grid.steps(parameters.MARGIN_M))


def within_reach(estimate: Estimate, not_cleared: Voxels, layout: Layout, grid: Grid) -> Voxels:
    """The bodies, and the space that no camera clears and into which one of them could put an arm."""
    steps = grid.steps(parameters.ARM_REACH_M)
    # Three boxes hold the ball of an arm's reach far more closely than one cube does.
    ball = estimate.occupied.dilate(steps - steps // 3).dilate_cross(steps // 3)
    return estimate.occupied.dilate(steps, not_cleared & layout.reachable & ball)


def lone_parts(estimate: Estimate, expected: Voxels, layout: Layout, grid: Grid) -> Voxels:
    """Legs behind a trolley that nobody declared, or a thin arm, may show in one camera alone."""
    marked = estimate.extraction.unexplained & layout.passable
    bodies = estimate.likely | estimate.occupied | expected
    return (bodies.dilate(grid.steps(parameters.LONE_PART_M), marked) & marked - estimate.occupied).dilate(1)


def cut_off(estimate: Estimate, layout: Layout, grid: Grid) -> Voxels:
    """A camera that clears the inside of a body is blocked by something undeclared. There, one mark is enough."""
    cleared = (estimate.occupied | estimate.likely) - estimate.extraction.votes.not_cleared
    if not (denied := cleared.erode((1, 1, 0))):
        return denied
    marked = union((view.marked for view in estimate.extraction.evidence), grid.shape) & layout.passable
    return denied.dilate(grid.steps(parameters.ARM_REACH_M), marked).dilate(1)


def entering(estimate: Estimate, layout: Layout, grid: Grid) -> Voxels:
    """The first foot or hand of someone who comes in is too small for any other rule, and may show in one camera."""
    features = estimate.extraction.features
    marked = estimate.where((features.supporting_views == features.views) & (features.views > 0)) & layout.passable
    doorways = layout.entrances & grid.voxels_in(grid.bounds_m[0], (*grid.bounds_m[1, :2], parameters.DOORWAY_M))
    return (marked & doorways).dilate(grid.steps(parameters.LONE_PART_M), marked).dilate(1)


def beds(vacancy: Vacancy, objects: Voxels, layout: Layout, grid: Grid) -> Voxels:
    """A patient may be covered from the start, so a bed is taken until it is shown to hold `objects` at most."""
    if not (layout.beds and (taken := layout.beds & vacancy.possibly_occupied - objects)):
        return Voxels.none(grid.shape)
    return taken.dilate(grid.steps(parameters.ARM_REACH_M), vacancy.doubtful & layout.beds).dilate(1)


def hidden_by_unposed_robots(evidence: Sequence[Evidence], boxes_m: Sequence[Floats], grid: Grid) -> list[Voxels]:
    """For each camera, what a robot of unknown pose could hide from it. `boxes_m` hold all that they can reach."""
    low, high = grid.bounds_m
    clipped = [box_m.clip(low - (high - low), high + (high - low)) for box_m in boxes_m]
    boxes = Mesh.joined([Mesh.box(*box_m) for box_m in clipped])

    def hidden(view: Evidence) -> Voxels:
        at_m = view.visibility.camera.position_m
        inside = any(((box_m[0] <= at_m) & (at_m <= box_m[1])).all() for box_m in boxes_m)
        return view.seen if inside else view.seen - view.visibility.visible(boxes)

    return [hidden(view) for view in evidence]


def not_cleared_past(evidence: Sequence[Evidence], hidden: Sequence[Voxels], grid: Grid) -> Voxels:
    """The space that no camera clears, once each has lost its say on what is `hidden` from it."""
    return ~union((view.clear - its for view, its in zip(evidence, hidden, strict=True)), grid.shape)


def behind_unposed_robots(estimate: Estimate, not_cleared: Voxels, hidden: Sequence[Voxels], layout: Layout) -> Voxels:
    """Whatever is marked, or could hold a person, and is cleared only by cameras that such a robot may block."""
    shape = not_cleared.shape
    marked = union((view.marked for view in estimate.extraction.evidence), shape)
    roomy = layout.crouch_middles(not_cleared).dilate(layout.crouch).dilate(layout.crouch, not_cleared)
    return (marked | roomy) & not_cleared & union(hidden, shape) & layout.passable


def unrefuted(doubt: Doubt, not_cleared: Voxels, hull: Voxels, layout: Layout) -> Voxels:
    """Whoever could be behind a new silhouette, if every camera that has stood still since then is frozen."""
    grid, view, cone = layout.grid, doubt.view, doubt.view.behind(doubt.marks)
    room = layout.reachable - union((its.clear for its in [view, *doubt.alive]), grid.shape)
    if not (denied := cone & room - not_cleared):
        return denied
    reach, near = grid.steps(parameters.ARM_REACH_M), grid.steps(parameters.LONE_PART_M)
    agreed = cone & room & union((its.marked for its in doubt.alive), grid.shape)
    lone = denied & view.beyond(doubt.marks, agreed)
    # A first step out of a frozen silhouette leaves no mark unexplained.
    in_plain_view = any(len(agreed & its.seen) >= WALKER_VISIBLE_SHARE * len(agreed) for its in doubt.still)
    thin = lone | denied & agreed if in_plain_view else lone
    kept = (hull & cone).dilate(near, lone).dilate(near, thin) & thin
    # A body that no other live camera backs explains nothing: it may be a crossing with a frozen silhouette.
    if unexplained := denied & view.beyond(doubt.marks, hull.dilate(near, not_cleared)) if agreed else denied:
        lumps, standing = denied.erode(half_sides(parameters.HEAD_M, grid)), lone & _over_a_footing(room, layout)
        trunks = lumps & standing & layout.trunk_middles(room)
        bodies = trunks.dilate(reach, room) | lumps & unexplained & (agreed | kept)
        coming = (standing | agreed) & unexplained & layout.entrances
        kept |= bodies.dilate(reach, room) | coming.dilate(reach, room & layout.doorsteps)
    return kept.dilate(1)


def _over_a_footing(space: Voxels, layout: Layout) -> Voxels:
    """Where in it someone could stand, sit or lie. The rays to a monitor, or to someone far off, pass higher."""
    grid, lean = layout.grid, layout.grid.steps(parameters.LONE_PART_M)
    low = grid.voxels_in(grid.bounds_m[0], (*grid.bounds_m[1, :2], parameters.STANDING_M))
    feet, thick = space & layout.supported & layout.passable & low, space.erode(half_sides(parameters.HEAD_M, grid))
    return feet.dilate((lean, lean, grid.steps(parameters.STANDING_M)), thick)


def with_skew(keep_out: Voxels, walked_m: float, grid: Grid) -> Voxels:
    """People walk on between pictures that were not taken together."""
    return keep_out.dilate(grid.steps(max(walked_m - parameters.COVERED_SKEW_M, 0)))


def too_few_cameras(layout: Layout) -> Voxels:
    """One camera places nobody, so anyone may be anywhere."""
    return ~layout.enclosed
