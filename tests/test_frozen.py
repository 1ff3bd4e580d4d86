"""A camera that can't be shown to be alive clears nothing that another sees, yet a quiet room stops no robot."""

import json
from collections import defaultdict

import cv2
import numpy as np
import pytest
from rigs import corner_rig
from spoiling import Encoder, noisy, stamped
from staging import PERIOD_S, TABLE, Staging, blanket_over, person, worst_miss_m

from hullguard import Guard, Observation
from hullguard.io.codec import decode, encode
from hullguard.io.ros.observations import from_message, to_message


class Streams(Staging):
    """Every picture is compressed and stamped, also one that a frozen camera repeats."""

    def __init__(self, count=4, frozen="", plain=False, **keys):
        super().__init__(corner_rig(count, (256, 144)), **keys)
        self.frozen, self.plain, self.encoders, self.number = frozen, plain, defaultdict(Encoder), 0
        self.guard.confirm_empty()
        self.filmed = dict.fromkeys(self.films, ((), ()))
        self.film()

    def film(self, found=(), missed=(), spoil=lambda name, picture: picture):
        self.time_s, self.number = self.time_s + PERIOD_S, self.number + 1
        self.filmed |= {name: (found, [*found, *missed]) for name in self.films if name[-1] not in self.frozen}
        self.masks = {name: film.mask(self.filmed[name][0]) for name, film in self.films.items()}
        pictures = {name: spoil(name, film.picture(self.filmed[name][1])) for name, film in self.films.items()}
        if not self.plain:
            pictures = {name: self.encoders[name](stamped(its, self.number)) for name, its in pictures.items()}
        self.pictures = pictures
        return self.guard.update(pictures, self.time_s)


RIGS = [(4, "2"), (4, "24"), (4, "234"), (3, "23"), (2, "2")]


@pytest.mark.parametrize(("count", "frozen"), RIGS)
@pytest.mark.parametrize(("covered", "plain"), [(False, True), (True, False)])
def test_cameras_that_repeat_an_empty_room_outvote_nobody(count, frozen, covered, plain):
    streams, body = Streams(count, frozen, plain), person(0.4, -0.9, "sitting")
    for _ in range(5):
        found = streams.film(missed=[blanket_over(body)]) if covered else streams.film([body])
        assert worst_miss_m(found, body) <= 0.1


def test_nor_if_they_froze_before_the_guard_started_and_it_has_no_empty_views():
    streams, body = Streams(frozen="234"), person(0.4, -0.9, "sitting")
    streams.guard = Guard(streams.room, streams)
    streams.film()
    assert max(worst_miss_m(streams.film([body]), body) for _ in range(5)) <= 0.1


@pytest.mark.parametrize(("count", "frozen"), RIGS)
@pytest.mark.parametrize("step_m", [(-0.12, -0.12), (0.17, 0)], ids=["along the ray of cam1", "across it"])
def test_someone_walks_out_of_their_frozen_silhouettes(count, frozen, step_m):
    streams = Streams(count)
    for step in range(10):
        streams.frozen, body = frozen * (step > 2), person(*np.multiply(step_m, step - 4), "walking")
        found = streams.film([body])
        assert worst_miss_m(found, body) <= 0.1, step
    if count - len(frozen) >= 2 and not step_m[1]:
        assert set() < {str(fault) for fault in found.faults} <= {f"cam{number}: frozen" for number in frozen}


def test_legs_behind_a_table_are_kept_with_what_one_camera_shows():
    streams, body = Streams(frozen="234", obstacles=[TABLE]), person(-0.4, -0.7)
    assert worst_miss_m(streams.film([body]), body) <= 0.1


def test_a_still_covered_patient_costs_nothing_on_quiet_streams():
    streams, body = Streams(obstacles=[TABLE]), person(0, 0, "lying", z=0.8)
    for _ in range(10):
        found = streams.film(missed=[blanket_over(body)])
        assert not found.faults and worst_miss_m(found, body) <= 0.1
        assert found.keep_out.sum() < 12 * body.voxels(found.grid).sum()


def lone(left, top, width, height):
    def spoil(name, picture):
        return cv2.rectangle(picture, (left, top, width, height), (20, 20, 200), -1) if name == "cam1" else picture

    return spoil


def test_a_monitor_a_coat_and_someone_far_off_keep_nothing_out_of_a_quiet_room():
    streams = Streams()
    outside = streams.films["cam1"].picture([person(-5, -5)])
    assert (outside != streams.films["cam1"].picture([])).any()
    for spoil in lone(150, 20, 30, 20), lambda name, picture: outside if name == "cam1" else picture:
        for _ in range(3):
            found = streams.film(spoil=spoil)
            assert not found.faults and not found.keep_out.any()
    streams.film()
    streams.masks["cam1"] = streams.films["cam1"].mask([person(0, 0)])  # a wrong guess, where nothing has changed
    assert not streams.guard.update(streams.pictures, streams.time_s + PERIOD_S).keep_out.any()


def test_what_could_be_someone_is_kept_out_until_the_other_cameras_show_life():
    streams, rng, patch = Streams(plain=True), np.random.default_rng(0), lone(115, 60, 20, 40)
    assert streams.film(spoil=patch).keep_out.any()
    for _ in range(10):
        found = streams.film(spoil=lambda name, picture: noisy(patch(name, picture), rng))
    assert not found.keep_out.any()


def test_a_noisy_camera_is_frozen_behind_its_clock():
    streams, rng, last = Streams(2, plain=True), np.random.default_rng(0), {}

    def spoil(name, picture):
        if name == "cam1" or streams.number < 13:
            last[name] = noisy(picture, rng)
        return stamped(last[name], streams.number)

    named = ["cam2: frozen" in map(str, streams.film(spoil=spoil).faults) for _ in range(22)]
    assert named == [False] * 13 + [True] * 9


def test_the_doubt_survives_the_wire_and_a_restored_state():
    streams, body = Streams(frozen="234"), person(0.4, -0.9, "sitting")
    before = streams.film([body])
    other = Guard(streams.room, observes=False)
    other.restore(decode(json.loads(json.dumps(encode(streams.guard.state)))))
    sent = [Observation(name, 1.0, mask, mask, still=True) for name, mask in streams.masks.items()]
    after = other.step([from_message(to_message(seen)) for seen in sent], {}, 1.0)
    assert worst_miss_m(before, body) <= 0.1 and worst_miss_m(after, body) <= 0.1
    assert (after.keep_out == streams.guard.step(sent, {}, 1.0).keep_out).all()
