"""Odd names, paths, numbers and sizes, in the room file and on the command line."""

import logging
import sys
import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import BOUNDS, corner_rig, make_room, write_calibration
from staging import CUBE

from hullguard import HullguardError, Room
from hullguard.cli import main
from hullguard.cli.evaluation_session import room_keys
from hullguard.cli.terminal import console
from hullguard.errors import printable
from hullguard.tools.evaluate.variants import Variant

FORGED, LONG = "a\x1b[2J\nFault ended\x9b\u202e", "x" * 300
BOX = "{box_m = [[0, 0, 0], [1, 1, 1]]}"


@pytest.fixture
def folder(tmp_path):
    write_calibration(tmp_path / "calibration.toml", corner_rig(2))
    (tmp_path / "r.urdf").write_text(CUBE)
    return tmp_path


@given(st.text(st.characters(max_codepoint=0x2FFF)))
def test_printable_text_is_one_line_and_plain_text_is_unchanged(text):
    shown = printable(text)
    assert shown == printable(shown) == "".join(shown.splitlines())
    assert not set(shown) & set("\x1b\x07\x08\x9b\0")
    assert shown == text or not text.isprintable()


def test_errors_the_log_and_the_terminal_escape_control_characters(tmp_path, caplog, capsys):
    with pytest.raises(HullguardError) as error:
        Room.load(tmp_path / FORGED)
    logging.getLogger("hullguard").warning("Recording to %s.", FORGED)
    console.print(f"Maps {FORGED}")
    assert all(r"a\x1b[2J\nFault ended\x9b\u202e" in text for text in (str(error.value), caplog.messages[0]))
    assert capsys.readouterr().err == "Maps a\\x1b[2J\nFault ended\\x9b\\u202e\n"


@pytest.mark.parametrize("name", ["a\nb", "a\x9b2J", LONG])
@pytest.mark.parametrize("kind", ["robot", "camera", "zone", "link", "joint"])
def test_a_name_that_could_forge_a_line_is_refused(tmp_path, kind, name):
    names = dict.fromkeys(["robot", "camera", "zone", "link", "joint"], "Tür 1") | {kind: name}
    link, joint = (names[key].replace("\n", "&#10;") for key in ("link", "joint"))
    (tmp_path / "r.urdf").write_text(
        f'<robot name="r"><link name="base"/><link name="{link}"><collision><geometry><box size="0.3 0.3 0.3"/>'
        f'</geometry></collision></link><joint name="{joint}" type="continuous"><parent link="base"/>'
        f'<child link="{link}"/></joint></robot>'
    )
    first, second = corner_rig(2)
    keys = {"robots": [{"urdf": "r.urdf", "name": names["robot"]}], "zones": [{"name": names["zone"], "box_m": BOUNDS}]}
    with pytest.raises(HullguardError, match=f"rename the {kind} "):
        make_room(tmp_path, [replace(first, name=names["camera"]), second], **keys)


WRONG = {
    "there is no user 'nosuchuser'": 'record.folder = "~nosuchuser/"',
    "obstacles.0..mesh: .* no user": 'obstacles = ["~nosuchuser/a.stl"]',
    "source: the path is too long": f'cameras.cam1 = "{LONG}"',
    "calibration: the path is too long": f'calibration = "{"a/" * 3000}"',
    "folder: a path can't hold a NUL": 'record.folder = "a\\u0000"',
    "model: a path can't hold a NUL": 'silhouettes = "yolo:a\\u0000"',
    "thousands of digits": f"voxel_m = {'9' * 5000}",
    "voxel_m: is too large": f"voxel_m = 0x{'f' * 5000}",
    "position_m.0.: is too large": 'obstacles = [{mesh = "r.urdf", position_m = [1e308, 0, 0]}]',
    "valid_s: should be less than or equal to 2": "valid_s = 3",
    "limit of 30,000 lines": "a.b.c = 1\n" * 100_000,
    "nested too deeply": f"zones = {'[' * 5000}",
    "line 2 has a dotted key over the limit": "\n" + "a." * 20_000 + "a = 1",
    "dotted key over the limit": "[" + '\'a\' . "b\\"".' * 20_000 + "a]",
    "5,000 obstacles are over the limit of 500": f"obstacles = [{f'{BOX},' * 5000}]",
    "5,000 zones are over the limit": "zones = [" + f'{{name = "z", {BOX[1:]},' * 5000 + "]",
    "5,000 corners of zone 'z' are over": f'zones = [{{name = "z", polygon_m = [{"[0, 1]," * 5000}]}}]',
    "5,000 robots are over the limit": '[[robots]]\nurdf = "r.urdf"\n' * 5000,
    "surfaces are over the limit of 12,500 square": "obstacles = [{box_m = [[0, 0, 0], [99, 99, 99]]}]",
    "should be a number, without quotes": 'voxel_m = "5 cm"',
}


@pytest.mark.parametrize("message", WRONG)
def test_a_room_file_past_a_limit_is_refused_at_once(folder, message):
    (folder / "room.toml").write_text(WRONG[message])
    start_s = time.process_time()
    with pytest.raises(HullguardError, match=message):
        Room.load(folder, bounds_m=BOUNDS)
    assert time.process_time() - start_s < 5


@pytest.mark.parametrize("path", [LONG, "a\0b", "/dev/zero"])
def test_a_path_that_can_be_no_room_is_refused(path):
    with pytest.raises(HullguardError, match=r"too long|can't be read as a room|larger than the limit"):
        Room.load(path)


@pytest.mark.parametrize(
    "arguments",
    [
        *([command, LONG] for command in ("run", "check", "replay", "evaluate")),
        ["camera", LONG, "cam1"],
        ["calibrate", "cameras", LONG],
        ["calibrate", "board", f"{LONG}.pdf"],
        ["check", ".", "--out", LONG],
        ["run", ".", "--classes", "9" * 5000],
    ],
    ids=lambda arguments: " ".join(arguments)[:20],
)
def test_an_overlong_argument_gives_one_line(arguments, monkeypatch, caplog):
    caplog.set_level(logging.WARNING, "hullguard")  # and restores it afterwards, since a command may change it
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # as typer does this
    monkeypatch.setattr(sys, "argv", ["hullguard", *arguments])
    with pytest.raises(SystemExit, match=r"^error: .* too long.*\.$"):
        main()


def test_an_unknown_key_to_set_is_named():
    with pytest.raises(HullguardError, match="--set: unknown key 'path'"):
        room_keys(["path=1"])


@pytest.mark.parametrize(
    "keys",
    [
        {"live": True},
        {"ros": {}},
        {"modbus": {}},
        {"cameras": {"cam1": "rtsp://127.0.0.1/1", "cam2": "rtsp://127.0.0.1/2"}},
    ],
)
def test_the_vote_drives_no_robot_but_can_be_scored(folder, keys):
    with pytest.raises(HullguardError, match='"vote" forgets anyone'):
        Room.load(folder, bounds_m=BOUNDS, method="vote", **keys)
    room = Room.load(folder, bounds_m=BOUNDS, **keys)
    if not room.streams:
        assert Variant("vote").applied_to(room).settings.method == "vote"
