"""A page on which a point that is clicked in two views becomes a point in the room."""

import json
import threading
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hullguard.core.arrays import Picture
from hullguard.errors import FootageError
from hullguard.room.camera import Camera
from hullguard.room.recordings import check_size
from hullguard.room.room import Room
from hullguard.tools.calibrate.footage import live, recorded
from hullguard.tools.calibrate.robot_base import COLUMNS
from hullguard.tools.pages.html import Html, image, page, tag

RAY_GRID = 49  # rays across and down a picture. The page interpolates, and so needs no lens model
LIVE_WAIT_S = 10.0


def snapshot(room: Room, at_s: float) -> dict[str, Picture]:
    pictures: dict[str, Picture] = {}
    for time_s, newest in live(room, LIVE_WAIT_S, threading.Event()) if room.streams else recorded(room):
        if room.streams or time_s >= at_s:
            pictures |= newest
        if len(pictures) == len(room.cameras):
            break
    if len(pictures) < 2:
        raise FootageError(f"{room.path}: fewer than two cameras have a picture at {at_s:g} s.")
    for name, picture in pictures.items():
        check_size(room.camera(name), (picture.shape[1], picture.shape[0]), str(room.path))
    return pictures


def _view(camera: Camera, picture: Picture) -> Html:
    shares = np.indices((RAY_GRID, RAY_GRID))[::-1].reshape(2, -1).T / (RAY_GRID - 1)
    plane = camera.lens.unproject(shares * camera.size_wh - 0.5)
    rays = np.column_stack([plane, np.ones(len(plane))]) @ camera.rotation
    rays = (rays / np.linalg.norm(rays, axis=1, keepdims=True)).round(5)
    geometry = {
        "origin": camera.position_m.tolist(),
        "grid": RAY_GRID,
        "rays": [ray.tolist() if np.isfinite(ray).all() else None for ray in rays],
    }
    view = tag("div", image(picture, camera.name, "jpeg"), class_="view", data_geometry=json.dumps(geometry))
    return tag("figure", view, tag("figcaption", camera.name))


def measure_page(room: Room, pictures: Mapping[str, Picture]) -> bytes:
    def beside_this_file(name: str) -> Html:
        return Html(Path(__file__).with_name(name).read_text(encoding="utf-8"))

    headings = "Point", "x", "y", "z", "Rays miss by", "In the robot's frame: x, y, z"
    furniture = tag(
        "section",
        tag("h2", "Furniture"),
        tag("p", "Click three corners of the top, the first two along one edge. The box reaches down to the floor."),
        tag("button", "Add the box", id="box"),
        tag("pre", id="boxes"),
    )
    robot = tag(
        "section",
        tag("h2", "A robot's base"),
        tag(
            "p", "Type the robot's own coordinates beside four points or more. Save this for hullguard calibrate robot."
        ),
        tag("pre", id="pairs", data_columns=COLUMNS),
    )
    return page(
        "Measure the room",
        tag("style", beside_this_file("measure.css")),
        tag("p", "Click a corner in one view, then the same corner in another. Lengths are metres."),
        tag("div", (_view(c, pictures[c.name]) for c in room.cameras if c.name in pictures), class_="grid"),
        tag("div", id="loupe"),
        tag("p", tag("button", "Undo", id="undo"), tag("span", id="status", role="status")),
        tag(
            "table", tag("thead", tag("tr", (tag("th", h, class_="text") for h in headings))), tag("tbody", id="points")
        ),
        tag("div", furniture, robot, class_="grid"),
        tag("script", beside_this_file("measure.js")),
    )
