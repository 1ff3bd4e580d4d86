"""When the person network may skip a picture."""

import numpy as np
import pytest

from hullguard import Frame, Observation
from hullguard.core.observation import UNCHECKED
from hullguard.perception.turns import Turns

NAMES = ["a", "b", "c", "d"]
NOTHING, SOMEONE = np.zeros((144, 256), np.uint8), np.zeros((144, 256), np.uint8)
SOMEONE[40:100, 100:120] = 255


def skips(mask, changed, believed=NAMES, period_s=0.1):
    turns, skipped = Turns(0.35), []
    for number in range(6):
        skipped.append(turns.skipping([Frame(name, number * period_s, None) for name in NAMES], believed))
        for name in NAMES:
            turns.note(Observation(name, number * period_s, mask, changed), name in skipped[-1])
    return skipped


def test_cameras_whose_witnesses_agree_take_turns():
    assert skips(SOMEONE, SOMEONE)[:4] == [set(), {"a", "b"}, {"c", "d"}, {"a", "b"}]


@pytest.mark.parametrize(
    "keys",
    [
        {"mask": SOMEONE, "changed": NOTHING},  # camouflage
        {"mask": SOMEONE // 255 * 100, "changed": NOTHING},  # sure at this confidence
        {"mask": NOTHING, "changed": NOTHING + 1},  # no empty view
        {"mask": SOMEONE, "changed": SOMEONE, "believed": NAMES[:3]},
        {"mask": SOMEONE, "changed": SOMEONE, "period_s": 0.25},
    ],
)
def test_nothing_is_skipped(keys):
    assert not any(skips(**keys))


def test_a_skipped_picture_keeps_faint_marks_and_shows_nobody_to_have_left():
    turns, faint = Turns(0.35), np.roll(SOMEONE, 60, axis=1) // 4
    turns.note(Observation("a", 0.0, SOMEONE + faint, SOMEONE), skipped=False)
    mask, changed = turns.stand_in("a", NOTHING)
    np.testing.assert_array_equal(mask, faint)
    np.testing.assert_array_equal(changed, (SOMEONE > 0) * UNCHECKED)
