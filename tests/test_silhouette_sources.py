"""Choosing a source, and the sources that need no model."""

import json

import cv2
import numpy as np
import pytest
from rigs import BOUNDS, corner_rig, hullguard, make_room, standing_body, true_mask, write_calibration, write_video
from silhouette_models import mask_of, source

from hullguard import HullguardError, Room
from hullguard.errors import ModelError
from hullguard.perception.silhouettes.catalogue import make_segmenter
from hullguard.room.silhouette_settings import silhouette_override

OWN_CLASS = """
import numpy as np

class Bright:
    def __init__(self, room):
        self.level = 255 * room.settings.silhouettes.confidence

    def segment(self, frames):
        return [frame.picture[..., 0] > self.level for frame in frames]

class Broken:
    def segment(self, frames):
        return RESULT
"""


def write_images(folder, images):
    folder.mkdir(parents=True)
    for number, image in images.items():
        cv2.imwrite(str(folder / f"{number}.png"), image)


def write_footage(folder, count=4, fps=10):
    folder.mkdir(exist_ok=True)
    for name in ("cam1", "cam2"):
        write_video(folder / f"{name}.mp4", [np.zeros((180, 320, 3), np.uint8)] * count, fps)


def test_an_override_replaces_the_source_with_its_defaults(tmp_path, monkeypatch):
    room = tmp_path / "room"
    room.mkdir()
    write_calibration(room / "calibration.toml", corner_rig(2))
    for path in (room / "a.onnx", room / "masks.npz", tmp_path / "b.onnx"):
        path.touch()
    (room / "room.toml").write_text('[silhouettes]\nsource = "ssd"\nmodel = "a.onnx"\nclasses = [3]\nconfidence = 0.9')
    monkeypatch.chdir(tmp_path)

    def chosen(**overrides):
        return tuple(Room.load("room", **overrides).settings.silhouettes.model_dump(exclude={"device"}).values())

    assert chosen() == ("ssd", str(room / "a.onnx"), (3,), 0.9)
    for spec, model, confidence in [
        ("yolo:b.onnx", str(tmp_path / "b.onnx"), 0.25),
        ("builtin", None, 0.35),
        ("masks", str(room / "masks.npz"), 0.5),
        ("huggingface:facebook/detr-resnet-50", "facebook/detr-resnet-50", 0.5),
        ("python:package.module:Class", "package.module:Class", 0.5),
    ]:
        assert chosen(silhouettes=silhouette_override(spec)) == (spec.split(":")[0], model, ("person",), confidence)


@pytest.mark.parametrize(
    ("silhouettes", "message"),
    [
        ("yollo:m.onnx", "Did you mean 'yolo'"),
        ("yolo", "needs a model"),
        ("ssd:absent.tflite", r"absent\.tflite does not exist"),
        ("huggingface:./absent", "does not exist"),
        ("masks", r"masks\.npz does not exist"),
        ("python:own.py", "FILE.py:Class"),
        ({"classes": ["dog"]}, "builtin can't tell classes apart"),
        ({"classes": "person"}, "a list of names or numbers"),
        ({"classes": []}, "a list of names or numbers"),
        ({"classes": [True]}, "a list of names or numbers"),
    ],
)
def test_a_wrong_choice_says_what_to_mend(tmp_path, silhouettes, message):
    with pytest.raises(HullguardError, match=message):
        make_room(tmp_path, corner_rig(2), silhouettes=silhouettes)


def test_mog2_learns_the_empty_room_and_then_loses_a_still_person(tmp_path):
    rng = np.random.default_rng(0)
    empty = cv2.resize(rng.integers(60, 120, (18, 32, 3), np.uint8), (320, 180))
    for name in ("cam1", "cam2"):
        write_images(tmp_path / "empty" / name, {0: empty[..., ::-1]})
    occupied = empty.copy()
    occupied[60:120, 80:160] = 250, 20, 20
    segmenter = source(tmp_path, "mog2")
    masks = [mask_of(segmenter, occupied) for _ in range(70)]
    expected = np.zeros((270, 480), bool)
    expected[90:180, 120:240] = True
    assert all(((mask >= 128) != expected).sum() < 0.05 * expected.sum() for mask in masks[:40])
    assert len(np.unique(masks[0])) > 4
    assert not masks[-1].any()
    assert not mask_of(segmenter, empty, "cam2").any()


def test_mog2_warns_when_it_has_no_empty_room(tmp_path, caplog):
    segmenter = source(tmp_path, "mog2")
    assert "empty does not exist" in caplog.text
    assert not mask_of(segmenter, np.full((320, 180, 3), 50, np.uint8)).any()
    assert mask_of(segmenter, np.full((320, 180, 3), 200, np.uint8)).tolist() == [[255] * 270] * 480


def test_an_archive_is_matched_by_time_and_camera(tmp_path):
    write_footage(tmp_path)
    masks = np.arange(8).reshape(4, 2, 1, 1) * np.ones((9, 16)) / 255
    np.savez(tmp_path / "masks.npz", masks=masks, cameras=["cam_02", "cam_01"])
    segmenter = source(tmp_path, "masks")
    assert [mask_of(segmenter, time_s=time_s)[0, 0] for time_s in (0.3, 0.0, 0.11)] == [7, 1, 3]
    with pytest.raises(ModelError, match=r"no mask for camera 'cam1' at 0\.400"):
        mask_of(segmenter, time_s=0.4)


def test_an_archive_of_person_numbers_serves_some_of_its_cameras(tmp_path):
    np.savez(tmp_path / "masks.npz", masks=np.eye(4, dtype=np.uint8).reshape(1, 4, 1, 4) * 2)
    room = make_room(tmp_path, corner_rig(4), cameras={"cam2": {}, "cam4": {}}, silhouettes="masks")
    assert mask_of(make_segmenter(room), camera="cam4").tolist() == [[0, 0, 0, 255]]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"other": np.zeros(3)}, "an array `masks`"),
        ({"masks": np.zeros((4, 9, 16))}, "frames, cameras, height, width"),
        ({"masks": np.zeros((4, 3, 9, 16))}, "can't pair its 3 cameras"),
        ({"masks": np.zeros((2, 2, 9, 16))}, "one mask for each picture"),
        ({"masks": np.full((4, 2, 9, 16), np.nan)}, "NaN"),
    ],
)
def test_a_wrong_archive_is_refused(tmp_path, arrays, message):
    write_footage(tmp_path)
    np.savez(tmp_path / "masks.npz", **arrays)
    with pytest.raises(ModelError, match=message):
        mask_of(source(tmp_path, "masks"))


@pytest.mark.parametrize("form", ["images", "numbers", "videos"])
def test_mask_footage_is_matched_by_time_and_camera(tmp_path, form):
    write_footage(tmp_path)
    (tmp_path / "drawn").mkdir()
    for name, values in {"cam1": (0, 80, 160, 240), "cam2": (80, 0, 0, 0)}.items():
        images = [np.full((36, 64, 3), value // 80 if form == "numbers" else value, np.uint8) for value in values]
        if form == "videos":
            write_video(tmp_path / "drawn" / f"{name}.mp4", images, 10)
        else:
            write_images(tmp_path / "drawn" / name, dict(enumerate(images)))
    segmenter = source(tmp_path, "masks:drawn")
    asked = [("cam1", 0.0), ("cam1", 0.3), ("cam2", 0.3), ("cam1", 0.1), ("cam1", 0.1)]
    found = [mask_of(segmenter, None, *place).mean() for place in asked]
    assert found == pytest.approx([0, 255, 0, 255, 255] if form == "numbers" else [0, 240, 0, 80, 80], abs=3)


def test_a_missing_mask_is_an_error(tmp_path):
    write_footage(tmp_path)
    for name, numbers in {"cam1": (0, 2, 3), "cam2": range(4)}.items():
        write_images(tmp_path / "drawn" / name, dict.fromkeys(numbers, np.zeros((9, 16), np.uint8)))
    with pytest.raises(ModelError, match=r"no mask for camera 'cam1' at 0\.100"):
        mask_of(source(tmp_path, "masks:drawn"), time_s=0.1)


@pytest.mark.parametrize(
    ("name", "result", "message"),
    [
        ("Broken", "1 / 0", "ZeroDivisionError"),
        ("Broken", "None", "failed"),
        ("Broken", "[]", "0 masks for 1 frames"),
        ("Broken", "[None]", "a mask must be"),
        ("Broken", "[np.full((4, 4), np.nan)]", "a mask must be"),
        ("Broken", "[frames[0].picture]", "a mask must be"),
        ("Broken", "(", "SyntaxError"),
        ("Absent", "[]", "has no class Absent"),
    ],
)
def test_a_users_class_that_fails_is_an_error(tmp_path, name, result, message):
    (tmp_path / "own.py").write_text(OWN_CLASS.replace("RESULT", result))
    with pytest.raises(ModelError, match=rf"own\.py.*{message}"):
        mask_of(source(tmp_path, f"python:own.py:{name}"))


def test_the_command_line_chooses_and_adjusts_a_source(tmp_path):
    cameras = corner_rig()
    write_calibration(tmp_path / "calibration.toml", cameras)
    for camera in cameras:
        mask = true_mask(camera, standing_body(0.5, -0.5))
        wall = np.random.default_rng(0).integers(30, 70, mask.shape, np.uint8)  # a black picture is a camera at fault
        write_images(tmp_path / camera.name, {0: np.maximum(mask // 2, wall)})
    (tmp_path / "own.py").write_text(OWN_CLASS)
    (tmp_path / "room.toml").write_text(f'bounds_m = {BOUNDS}\nmethod = "vote"\nsilhouettes = "python:own.py:Bright"')
    (person,) = json.loads(hullguard("run", tmp_path, "--json", "--confidence", 0.3).stdout)["persons"]
    assert person["centre_m"][:2] == pytest.approx([0.5, -0.5], abs=0.1)
    refused = hullguard("run", tmp_path, "--silhouettes", "mog2", "--classes", "dog,3")
    assert refused.returncode == 1 and "mog2 can't tell classes apart" in refused.stderr


def test_a_file_that_is_no_archive_is_refused(tmp_path):
    (tmp_path / "masks.npz").write_text("cut off")
    with pytest.raises(ModelError, match=r"masks\.npz: neither a whole"):
        source(tmp_path, "masks")
