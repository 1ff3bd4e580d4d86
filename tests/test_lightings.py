"""Changes of light, and the empty views that a camera keeps for them."""

import cv2
import numpy as np
import pytest
from spoiling import covered, infrared, lit, one_side_off, shadowed
from staging import blanket_over, person, worst_miss_m
from test_empty_views import COVERED, LiveCell

from hullguard.core.observation import UNKNOWN
from hullguard.perception.camera_file import wait_for_writes
from hullguard.perception.empty_view import EmptyView
from hullguard.perception.lightings import Lightings
from hullguard.perception.parameters import MAX_LIGHTINGS
from hullguard.tools.simulation.body import Body

BOX = Body(np.array([[1.0, -1.0, z, 0.3] for z in (0.3, 0.6)]))
BED = {"box_m": [[0.0, 0.8, 0.0], [2.0, 1.6, 0.6]], "kind": "bed"}


class LitCell(LiveCell):
    def __init__(self, folder, **keys):
        super().__init__(folder, **{"voxel_m": 0.1, **keys})
        self.guard.confirm_empty()
        assert self.play(10, period_s=0.2).verdicts["r"].action == "run"

    def under(self, light, seconds, **scene):
        self.spoilers = dict.fromkeys(self.films, light)
        return self.play(round(seconds / 0.2), period_s=0.2, **scene)

    def views(self, camera="cam1"):
        return self.guard._backgrounds.models[camera].lightings.views


def dimmed(picture):
    return lit(picture, 0.4)


def is_quiet(occupancy):
    return (occupancy.faults, occupancy.objects, occupancy.verdicts["r"].action) == ((), (), "run")


def test_new_lightings_are_learnt_stored_and_stop_nothing(tmp_path):
    cell = LitCell(tmp_path, obstacles=[BED])
    for light in (one_side_off, infrared, np.copy, infrared):
        assert is_quiet(cell.under(light, 1.5))
    assert [view.monochrome for view in cell.views()] == [False, True, False]
    wait_for_writes()
    cell.restart()
    assert len(cell.views()) == 3 and all(view.known.mean() > 0.9 for view in cell.views())
    assert cell.cover(cell.under(infrared, 1, missed=[COVERED]), COVERED) == 1


@pytest.mark.parametrize("came_earlier", [True, False])
def test_no_lighting_absorbs_someone_who_keeps_still(tmp_path, came_earlier):
    cell, patient = LitCell(tmp_path), blanket_over(person(0.5, 0.3, "lying"))
    cell.under(np.copy, 0.5, missed=[patient] * came_earlier)
    for light in (one_side_off, infrared):
        assert worst_miss_m(cell.under(light, 2.5, missed=[patient]), patient) <= 0.1
        for name, film in cell.films.items():
            assert not cell.views(name)[1].known[film.mask([patient]) > 0].any()


def test_a_confirmation_keeps_the_other_lightings_but_not_what_has_come_or_gone(tmp_path):
    cell = LitCell(tmp_path)
    for here, elsewhere in (([BOX], []), ([], [BOX])):
        assert is_quiet(cell.under(dimmed, 1.5, missed=elsewhere))
        cell.under(np.copy, 0.5, missed=elsewhere)
        assert worst_miss_m(cell.under(np.copy, 1.25, missed=here), BOX) <= 0.1
        cell.guard.confirm_empty()
        cell.under(np.copy, 1, missed=here)
        assert [0.8 < view.known.mean() < 1 for view in cell.views()] == [True, True]
        assert is_quiet(cell.under(dimmed, 0.5, missed=here))


def test_shadows_that_seem_an_object_need_one_confirmation_and_no_more(tmp_path):
    cell = LitCell(tmp_path)
    shadows = {name: film.mask([BOX]) for name, film in cell.films.items()}
    cast = {name: lambda picture, mask=mask: shadowed(dimmed(picture), mask) for name, mask in shadows.items()}
    cell.spoilers = cast
    assert cell.play(8).objects
    cell.guard.confirm_empty()
    assert is_quiet(cell.play(12))
    assert is_quiet(cell.under(np.copy, 0.5))
    cell.spoilers = cast
    assert is_quiet(cell.play(4))


def test_a_camera_whose_views_do_not_match_the_light_is_blind_until_it_has_learnt_it(tmp_path):
    cell = LitCell(tmp_path)
    gains = cv2.resize(np.random.default_rng(0).uniform(0.1, 1.2, (9, 16, 3)), (256, 144), interpolation=0)
    cell.spoilers = {"cam1": lambda picture: (picture * gains).astype(np.uint8)}
    assert [str(fault) for fault in cell.play(2).faults] == ["cam1: unfamiliar_light"]
    assert is_quiet(cell.play(35))


def test_a_patch_that_has_gone_black_is_never_clear_and_never_learnt(tmp_path):
    cell = LitCell(tmp_path)
    cell.under(lambda picture: picture * (np.arange(256) > 70)[:, None].astype(np.uint8), 2)
    model = cell.guard._backgrounds.models["cam1"]
    assert model._latest.changed[:, :60].all() and len(cell.views()) == 2 and not model.view.known[:, :60].any()


def test_the_library_is_bounded_keeps_the_confirmed_view_and_does_not_dither():
    def view(level):
        walls = np.random.default_rng(0).uniform(0.8, 1, (9, 16, 3))
        return EmptyView(cv2.resize(walls * level, (64, 48)).astype(np.uint8), np.ones((48, 64), np.uint8))

    lightings = Lightings((64, 48), [first := view(200)])
    lightings.choose(view(120))
    lightings.keep(second := view(120))
    for level in (150, 158, 150, 158):  # both would do
        lightings.choose(view(level))
        assert lightings.view is second
    for width in range(2 * MAX_LIGHTINGS):
        lightings.choose(other := view(np.roll(np.where(np.arange(16) < 8, 200, 30), 4 * width + width // 4)[:, None]))
        lightings.keep(other)
    assert len(lightings.views) == MAX_LIGHTINGS and lightings.views[0] is first


def test_infrared_that_hides_an_infant_does_not_clear_them(tmp_path):
    cell = LitCell(tmp_path, voxel_m=0.05)
    infant = Body(np.array([[x, 0.3, 0.09, 0.085] for x in np.linspace(0.6, 1.0, 7)]))
    for light in (np.copy, infrared, infrared, np.copy):
        assert cell.cover(cell.under(light, 1.4, missed=[infant]), infant) == 1


def test_a_cloth_over_part_of_a_lens_is_not_learnt_as_a_light(tmp_path):
    def veiled(picture):
        return np.hstack([picture[:, :83], covered(picture)[:, 83:173], picture[:, 173:]])

    cell, walker = LitCell(tmp_path), person(0, 0.2)
    for name in ("cam1", "cam2", "cam3"):
        cell.spoilers[name] = veiled
        cell.play(12, period_s=0.2)
    assert worst_miss_m(cell.play(3, period_s=0.2, missed=[walker]), walker) <= 0.1


def test_a_patch_that_was_confirmed_in_the_dark_still_clears_nothing_after_a_restart(tmp_path):
    def unlit(picture):
        return np.hstack([picture[:, :100], picture[:, 100:140] // 100, picture[:, 140:]])

    cell = LitCell(tmp_path)
    cell.under(unlit, 0.6)
    cell.guard.confirm_empty()
    cell.under(unlit, 0.6)
    wait_for_writes()
    cell.restart()
    cell.under(unlit, 0.6)
    assert (cell.guard._backgrounds.models["cam1"]._latest.changed[:, 110:130] == UNKNOWN).all()


def test_a_confirmation_in_an_unfamiliar_light_needs_a_room_in_which_nothing_moves(tmp_path):
    gains = cv2.resize(np.random.default_rng(0).uniform(0.1, 1.2, (9, 16, 3)), (256, 144), interpolation=0)

    def strange(picture):
        return (picture * gains).clip(0, 255).astype(np.uint8)

    cell = LitCell(tmp_path)
    for y in np.arange(1.2, 0.35, -0.15):
        cell.under(strange, 0.2, missed=[walker := person(0.8, y)])
    cell.guard.confirm_empty()
    assert cell.cover(cell.under(strange, 2, missed=[walker]), walker) == 1
    cell.under(strange, 1.4)
    cell.guard.confirm_empty()
    assert is_quiet(cell.under(strange, 3))
