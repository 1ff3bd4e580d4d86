"""The change witness, and where its views of the empty room come from."""

import logging
import shutil
from itertools import islice

import numpy as np
import pytest
from rigs import ALL_SIDES, corner_rig, hullguard, take_as_verified, write_calibration
from spoiling import covered
from staging import BOUNDS, CUBE, SLOW, Staging, at, blanket_over, person, worst_miss_m

from hullguard import Guard, HullguardError, Room, run
from hullguard.cli.run import DEMO_ROOM
from hullguard.perception.camera_file import wait_for_writes
from hullguard.tools.simulation.body import Body

COVERED = blanket_over(person(0.5, 0.3))


class LiveCell(Staging):
    """A live room on disk, whose robot shows in the pictures."""

    def __init__(self, folder, size="0.5 0.5 0.5", **keys):
        super().__init__()
        write_calibration(folder / "calibration.toml", corner_rig(size=(256, 144)))
        (folder / "r.urdf").write_text(CUBE.replace("0.2 0.2 0.2", size))
        self.keys = {"bounds_m": BOUNDS, "live": True, "robots": [{"urdf": "r.urdf", "separation": SLOW}], **keys}
        self.keys["guarded_sides"] = ALL_SIDES
        self.folder, self.spoilers = folder, {}
        self.restart()

    def restart(self):
        self.room = Room.load(self.folder, **self.keys)
        self.guard = Guard(self.room, self)
        take_as_verified(self.guard)

    def play(self, count, found=(), missed=(), x=-1.5, shown_x=None, period_s=0.1, reports=True):
        mesh = self.room.robots[0].mesh(np.array([x if shown_x is None else shown_x, 1.2]))
        robot = Body(np.column_stack([mesh.surface_points(0.04), np.full(len(mesh.surface_points(0.04)), 0.03)]))
        self.masks = {name: film.mask(found, mesh) for name, film in self.films.items()}
        pictures = {name: film.picture([robot, *found, *missed]) for name, film in self.films.items()}
        for _ in range(count):
            self.time_s += period_s
            shown = {name: self.spoilers.get(name, np.copy)(picture) for name, picture in pictures.items()}
            occupancy = self.guard.update(shown, self.time_s, at(x) if reports else {})
        return occupancy


@pytest.fixture
def live(tmp_path):
    cell = LiveCell(tmp_path)
    cell.play(12)
    cell.guard.confirm_empty()
    assert cell.play(12).verdicts["r"].action == "run"
    return cell


def test_a_live_robot_waits_for_one_confirmation_once(tmp_path):
    cell = LiveCell(tmp_path)
    occupancy = cell.play(30)
    assert ([str(fault) for fault in occupancy.faults], occupancy.verdicts["r"].action) == (
        ["room: no_empty_view"],
        "stop",
    )
    cell.guard.reset()
    assert cell.play(12).verdicts["r"].action == "stop"
    wait_for_writes()
    assert not (tmp_path / "empty-views").exists()  # what the person witness alone called empty is not kept
    cell.guard.confirm_empty()
    assert cell.play(12).verdicts["r"].action == "run"
    cell.restart()
    assert cell.cover(cell.play(12, missed=[COVERED]), COVERED) == 1
    occupancy = cell.play(15)
    assert (occupancy.faults, occupancy.objects, occupancy.verdicts["r"].action) == ((), (), "run")
    assert sorted(path.name for path in (tmp_path / "empty-views").iterdir()) == [f"cam{n}.npz" for n in range(1, 5)]


def test_a_confirmation_without_pictures_or_joints_is_not_kept_for_later(tmp_path, caplog):
    cell = LiveCell(tmp_path)
    cell.guard.confirm_empty()
    for _ in range(20):
        cell.time_s += 0.1
        cell.guard.update({}, cell.time_s, at(-1.5))
    cell.play(12)
    cell.guard.confirm_empty()
    cell.guard.update({name: film.picture([]) for name, film in cell.films.items()}, cell.time_s + 0.3)
    cell.time_s += 0.3
    assert "room: no_empty_view" in map(str, cell.play(12).faults)
    assert "has lapsed" in caplog.text and "a robot's pose is unknown" in caplog.text


def test_someone_who_keeps_still_is_never_absorbed(live):
    for _ in range(3):
        occupancy = live.play(80, missed=[COVERED], period_s=1.0)
        assert live.cover(occupancy, COVERED) == 1
        live.restart()
    (thing,) = occupancy.objects
    assert not occupancy.persons and not occupancy.people.any() and not thing.moving
    assert thing.centre_m[:2] == pytest.approx((0.5, 0.3), abs=0.1) and 80 < thing.volume_l < 350
    assert occupancy.keep_out[tuple(thing.voxels.T)].all()


def test_an_object_that_walks_is_moving_and_gets_a_persons_terms(live):
    for x in np.arange(1.5, -0.6, -0.1):
        occupancy = live.play(1, missed=[blanket_over(person(x, 0))])
    assert [thing.moving for thing in occupancy.objects] == [True]
    assert (occupancy.faults, occupancy.verdicts["r"].action) == ((), "stop")


def test_what_the_robot_hid_is_filled_in_once_it_is_known_to_be_free(live):
    lurker = blanket_over(person(-1.5, 0))
    for x in np.arange(-1.5, 1.6, 0.1):  # they take the robot's place, in pixels that were never seen empty
        live.play(1, missed=[blanket_over(person(-1.5, max(0.9 - (x + 1.5), 0)))], x=x)
    assert worst_miss_m(live.play(30, missed=[lurker], x=1.5), lurker) <= 0.1
    for y in np.arange(0, 3.5, 0.15):
        live.play(1, missed=[blanket_over(person(-1.5, y))], x=1.5)
    assert not live.play(20, x=1.5).objects
    assert not any(model.view.known.mean() < 0.999 for model in live.guard._backgrounds.models.values())


def test_a_robot_whose_picture_lags_its_joints_is_no_object(live):
    live.play(10, x=-1.5)
    for x in np.arange(-1.5, 1.5, 0.05):
        frames = live.play(1, x=x, shown_x=max(x - 0.08, -1.5))
        assert (frames.objects, frames.verdicts["r"].action) == ((), "run")


def test_a_confirmation_takes_in_objects_but_no_visible_person(live):
    box, nurse = Body(np.array([[1.0, -1.0, z, 0.3] for z in (0.3, 0.6)])), person(0.5, 1.2)
    assert len(live.play(10, [nurse], [box]).objects) == 1
    live.guard.confirm_empty()
    occupancy = live.play(8, [nurse], [box])
    assert (len(occupancy.persons), occupancy.objects) == (1, ())
    assert live.cover(live.play(20, missed=[box, nurse]), nurse) == 1


def test_a_faulty_picture_is_not_learnt(live):
    before = live.guard._backgrounds.models["cam1"].view.picture
    live.spoilers["cam1"] = covered
    live.play(10)
    live.guard.confirm_empty()
    assert "cam1: covered" in map(str, live.play(80, period_s=1.0).faults)
    np.testing.assert_array_equal(live.guard._backgrounds.models["cam1"].view.picture, before)


def test_views_of_other_bounds_are_not_used(live, caplog):
    live.keys["bounds_m"] = [[-3, -2.5, 0], [2.5, 2.5, 2.2]]
    live.restart()
    assert "room: no_empty_view" in map(str, live.play(12).faults)
    assert "must be taken again" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "format 2"), ({"known": np.ones(3)}, "delete the file"), (None, "delete the file")],
)
def test_a_damaged_or_newer_view_is_an_error_that_names_it(live, change, message):
    wait_for_writes()
    path = live.folder / "empty-views" / "cam2.npz"
    if change:
        np.savez(path, **{**np.load(path), **change})
    else:
        path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(HullguardError, match=rf"cam2\.npz.*{message}"):
        live.restart()


def test_a_recording_without_empty_views_says_so_and_runs(tmp_path, caplog):
    folder = shutil.copytree(DEMO_ROOM, tmp_path / "room", ignore=shutil.ignore_patterns("empty", "__pycache__"))
    assert "person network works alone" in Guard(Room.load(folder)).warnings[-1]
    assert not any("alone" in warning for warning in Guard(Room.load(DEMO_ROOM)).warnings)
    with caplog.at_level(logging.WARNING):
        assert [(len(found.persons), found.faults) for found in islice(run(Room.load(folder)), 5)] == [(1, ())] * 5
    assert caplog.text.count("works alone") == 1
    assert "the person network alone in 3" in hullguard("run", folder, "--frames", 3).stderr
    assert not (folder / "empty-views").exists()


def test_a_confirmation_at_start_up_waits_for_the_cameras(tmp_path):
    cell = LiveCell(tmp_path)
    cell.guard.confirm_empty()
    assert cell.play(25).verdicts["r"].action == "run"


def test_a_confirmation_lapses_while_no_map_is_made(live):
    live.guard.confirm_empty()
    live.time_s += 600
    assert live.cover(live.play(20, missed=[COVERED]), COVERED) == 1


def test_it_takes_two_confirmations_to_clear_someone_who_was_recognised(live):
    live.play(8, [COVERED])
    live.play(15, missed=[COVERED])
    live.guard.confirm_empty()
    occupancy = live.play(15, missed=[COVERED])
    assert live.cover(occupancy, COVERED) == 1 and len(occupancy.objects) == 1
    live.guard.confirm_empty()
    assert not live.play(15, missed=[COVERED]).objects


@pytest.mark.parametrize(("size", "late_frames"), [("0.3 0.3 2.3", 0), ("0.6 0.6 2.3", 0), ("0.5 0.5 0.5", 15)])
def test_a_robot_is_no_hiding_place_after_a_restart(tmp_path, size, late_frames):
    cell = LiveCell(tmp_path, size)
    cell.guard.confirm_empty()
    cell.play(15)
    for x in np.arange(-1.5, 0.01, 0.05):
        cell.play(1, x=x)
    cell.play(20, x=0.0)
    cell.restart()
    if late_frames:
        cell.play(late_frames, x=0.0, reports=False)
    occupancy = cell.play(30, x=0.0)
    assert (occupancy.faults, occupancy.verdicts["r"].action) == ((), "run")


def test_joints_that_come_back_do_not_freeze_the_cameras(live):
    for x in np.arange(-1.5, 0.01, 0.05):
        live.play(1, x=x, reports=False)
    live.play(5, x=0.0, reports=False)
    assert not live.play(15, x=0.0).faults


def test_a_confirmation_that_takes_no_views_is_not_the_first_of_two(live):
    live.play(8, [COVERED])
    live.play(8, missed=[COVERED], reports=False)
    for reports in (False, True):
        live.guard.confirm_empty()
        live.play(3, missed=[COVERED], reports=reports)
    assert live.cover(live.play(15, missed=[COVERED]), COVERED) == 1
