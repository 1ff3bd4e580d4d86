"""Calibrating from live cameras, served on loopback."""

import board_footage
import cv2
import numpy as np
from rigs import write_calibration
from streaming import PASSWORD, USERNAME, mjpeg_server
from typer.testing import CliRunner

from hullguard.cli.calibrate import app
from hullguard.cli.calibrate_session import still_missing
from hullguard.room.calibration.formats import read_calibration
from hullguard.tools.calibrate.capture import BoardCapture
from hullguard.tools.calibrate.finder import Sighting
from hullguard.tools.calibrate.pattern import Board


def test_live_cameras_find_the_floor(tmp_path):
    cameras, rng = board_footage.rig(2), np.random.default_rng(0)
    lying = {c.name: board_footage.Renderer(c, Board(), rng).picture(np.eye(3), np.zeros(3)) for c in cameras}
    write_calibration(tmp_path / "old.toml", cameras, scale=1000)
    with mjpeg_server(lambda name: cv2.cvtColor(lying[name], cv2.COLOR_GRAY2RGB), fps=5) as port:
        login = f"username = '{USERNAME}', password = '{PASSWORD}'"
        sources = [f"{name} = {{ source = 'http://127.0.0.1:{port}/{name}', {login} }}" for name in lying]
        (tmp_path / "room.toml").write_text("\n".join(["[cameras]", *sources]))
        arguments = ["floor", str(tmp_path), "--calibration", str(tmp_path / "old.toml"), "--seconds", "6"]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    distance_m, turn_deg = board_footage.pose_errors(read_calibration(tmp_path / "calibration.toml"), cameras)
    assert distance_m < 0.01 and turn_deg < 0.2
    assert PASSWORD not in result.output


def test_only_pauses_count_for_live_cameras():
    take = BoardCapture(["a", "b", "c"], {"a": (600, 600), "b": (600, 600)}, synchronised=False)
    for time_s, shift_px in enumerate([0, 10, 20, 20, 30]):
        take.add(time_s, dict.fromkeys("ab", Sighting(np.arange(6), np.full((6, 2), 50.0 + shift_px))))
    assert [views["a"].pixels[0, 0] for views in take.instants()] == [70]
    advice = still_missing(take, {})
    assert "a: 3% covered" in advice and "b: 1 of 16 pauses" in advice and "c: no picture yet" in advice
