"""The network on PyTorch: on its CPU device, and on a GPU where there is one."""

import logging
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from hullguard import Frame, Guard, Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.errors import ModelError
from hullguard.io.sources.playback import Playback
from hullguard.perception.silhouettes.catalogue import make_segmenter

torch = pytest.importorskip("torch", reason="needs the gpu extra")
pytest.importorskip("onnx", reason="needs the gpu extra")
NO_GPU = not torch.cuda.is_available()
DEVICES = ["torch-cpu", pytest.param("cuda", marks=pytest.mark.skipif(NO_GPU, reason="needs an NVIDIA GPU"))]


def demo(device):
    return Room.load(DEMO_ROOM, silhouettes={"device": device})


def overlap(a, b):
    return np.count_nonzero(a & b) / np.count_nonzero(a | b)


@pytest.fixture(scope="module")
def frame_sets():
    return list(islice(Playback(demo("cpu")), 50, 62))


@pytest.mark.parametrize("skipping", [False, True])
@pytest.mark.parametrize("device", DEVICES)
def test_the_maps_are_those_of_the_cpu(device, skipping, frame_sets, caplog, monkeypatch):
    if not skipping:  # a GPU segments every picture
        monkeypatch.setattr("hullguard.perception.parameters.SKIP_S", 0.0)
    with caplog.at_level(logging.INFO, "hullguard"):
        guards = Guard(demo("cpu")), Guard(demo(device))
    assert "with PyTorch" in caplog.text
    for frame_set in frame_sets:
        pictures = {frame.camera: frame.picture for frame in frame_set.frames}
        cpu, other = (guard.update(pictures, frame_set.time_s, frame_set.joints) for guard in guards)
        assert len(cpu.persons) == len(other.persons) > 0
        assert skipping or overlap(cpu.people, other.people) > 0.9
        assert overlap(cpu.keep_out, other.keep_out) > 0.75
        assert other.keep_out[cpu.people].mean() > 0.99


@pytest.mark.parametrize("device", DEVICES)
def test_cameras_of_other_shapes_may_come_in_any_order_or_not_at_all(device, frame_sets):
    room = demo(device)
    turned = room.cameras[1].rotation[[1, 0, 2]] * [[-1], [1], [1]]
    room = replace(room, cameras=(room.cameras[0], replace(room.cameras[1], rotation=turned), *room.cameras[2:]))
    source, frames = make_segmenter(room), frame_sets[0].frames
    everyone = source.segment(frames)
    kept = [mask.copy() for mask in everyone]
    assert all(map(np.array_equal, source.segment([frames[3], frames[1]]), (kept[3], kept[1])))
    (blank,) = source.segment([Frame("cam1", 0.0, np.full_like(frames[0].picture, 128))])
    assert blank.max() < 100 < kept[0].max()
    assert all(map(np.array_equal, everyone, kept)), "a later call changed an earlier mask"


def test_a_device_that_answers_wrongly_is_refused(monkeypatch):
    monkeypatch.setattr(torch, "relu", torch.zeros_like)
    with pytest.raises(ModelError, match="differ from the CPU's"):
        make_segmenter(demo("torch-cpu"))


@pytest.mark.skipif(not NO_GPU, reason="needs a machine without a GPU")
def test_a_gpu_that_was_asked_for_and_is_not_there_is_an_error():
    with pytest.raises(ModelError, match='device = "cpu"'):
        make_segmenter(demo("cuda"))
