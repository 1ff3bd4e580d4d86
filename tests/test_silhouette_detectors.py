import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from onnx import TensorProto
from silhouette_models import CELLS, SIDE, Graph, constant_model, mask_of, painted, red_finder, source, tflite_reshape

from hullguard import Room
from hullguard.errors import ModelError
from hullguard.io.sources.playback import Playback
from hullguard.perception.silhouettes.builtin import WEIGHTS
from hullguard.perception.silhouettes.catalogue import make_segmenter
from hullguard.perception.silhouettes.detectors.classes import class_numbers
from hullguard.perception.silhouettes.detectors.instances import Canvas, suppress_overlaps

DOG = 16  # among COCO's 80
# Corners, score and class.
FOUND = [
    (8, 8, 24, 40, 0.8, 0),
    (16, 32, 48, 48, 0.2, 0),  # partly under the first
    (40, 4, 60, 20, 0.6, DOG),
    (52, 52, 60, 60, 0.03, 0),  # under the floor
]
DUPLICATE = (9, 8, 25, 40, 0.4, 0)
PEOPLE = painted((16, 32, 48, 48, 51), (8, 8, 24, 40, 204))
DOGS = painted((40, 4, 60, 20, 153))


def candidates(count, classes=80, first=0):
    """Centres and sizes in pixels, and scores by class."""
    boxes, scores = np.zeros((count, 4)), np.zeros((count, classes))
    for row, (left, top, right, bottom, score, label) in enumerate([DUPLICATE, *FOUND]):
        boxes[row] = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
        scores[row, first + label + (classes > 81 and label == DOG)] = score  # the long list has a gap before dog
    return boxes, scores


def yolo_columns(path, scale=1, **options):
    boxes, scores = candidates(CELLS)
    return constant_model(path, [np.hstack([boxes / scale, scores]).T[None]], **options)


def yolo_objectness(path):
    boxes, scores = candidates(3 * CELLS)
    return constant_model(path, [np.hstack([boxes, np.full((len(boxes), 1), 0.8), scores / 0.8])[None]])


def ssd_finished(path, order):
    found = np.array([*FOUND, (0, 0, 64, 64, 0.9, 0)])  # the last row is past the count
    outputs = [found[:, [1, 0, 3, 2]] / SIDE, found[:, 5] + (found[:, 5] == DOG), found[:, 4], len(FOUND)]
    return constant_model(path, [[outputs[n]] for n in order], (1, SIDE, SIDE, 3), TensorProto.UINT8)


def ssd_anchors(path):
    boxes, scores = candidates(20, 91, first=1)
    corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2]) / SIDE
    return constant_model(path, [corners[None], scores[None]])


LAYOUTS = {
    "yolo v8": yolo_columns,
    "yolo in shares, channels last": lambda path: yolo_columns(path, SIDE, shape=(1, SIDE, SIDE, 3)),
    "yolo v5": yolo_objectness,
    "yolo 26": lambda path: constant_model(path, [[FOUND]]),
    "ssd TensorFlow 1": lambda path: ssd_finished(path, (0, 1, 2, 3)),
    "ssd TensorFlow 2": lambda path: ssd_finished(path, (2, 0, 3, 1)),
    "ssd torchvision": ssd_anchors,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_pixel_holds_its_best_box_of_the_chosen_classes(tmp_path, layout):
    spec = f"{layout.split()[0]}:{LAYOUTS[layout](tmp_path / 'm.onnx')}"
    assert_array_equal(mask_of(source(tmp_path, spec)), PEOPLE)
    assert_array_equal(mask_of(source(tmp_path, spec, classes=["Dog", "person"])), PEOPLE + DOGS)
    assert_array_equal(mask_of(source(tmp_path, spec, confidence=0.02)), PEOPLE + painted((52, 52, 60, 60, 8)))
    assert not mask_of(source(tmp_path, spec, classes=["zebra"])).any()


@pytest.mark.parametrize("channels_last", [False, True])
def test_yolo_mixes_prototypes_inside_each_box(tmp_path, channels_last):
    down, across = np.indices((16, 16)) * 4 + 2.0  # the centres of the cells, in pixels
    prototypes = np.stack([across - 15, down - 37])
    boxes, scores = candidates(CELLS)
    mixes = np.zeros((CELLS, 2))
    mixes[:3] = (1, 1), (-1, 0), (0, 1)
    outputs = [np.hstack([boxes, scores, mixes]).T[None], np.moveaxis(prototypes, 0, 2 * channels_last)[None]]
    path = constant_model(tmp_path / "m.onnx", outputs, (1, SIDE, SIDE, 3) if channels_last else (1, 3, SIDE, SIDE))
    assert_array_equal(mask_of(source(tmp_path, f"yolo:{path}")), painted((16, 37, 48, 48, 51), (8, 8, 15, 40, 204)))


def test_yolact_decodes_boxes_from_priors_and_crops_one_cell_wider(tmp_path):
    boxes, scores = candidates(5, 81, first=1)
    priors = np.random.default_rng(0).uniform(0.2, 0.8, (5, 4))
    shares = boxes / SIDE
    offsets = np.hstack([(shares - priors)[:, :2] / priors[:, 2:] / 0.1, np.log(shares / priors)[:, 2:] / 0.2])
    prototypes = np.stack([np.ones((16, 16)), np.indices((16, 16))[1] * 4 + 2.0], axis=-1)
    mixes = [(1, 0), (1, 0), (-30, 1), (1, 0), (1, 0)]
    path = constant_model(tmp_path / "m.onnx", [[offsets], [scores], [mixes], priors, [prototypes]])
    assert_array_equal(mask_of(source(tmp_path, f"yolact:{path}")), painted((30, 28, 52, 52, 51), (4, 4, 28, 44, 204)))


@pytest.mark.parametrize(
    ("kind", "side", "expected"),
    [
        ("yolo", 640, (200 / 255, 150 / 255, 130 / 255)),
        ("ssd", 224, (200 / 127.5 - 1, 150 / 127.5 - 1, 130 / 127.5 - 1)),
        ("yolact", 550, ((200 - 123.68) / 58.40, (150 - 116.78) / 57.12, (130 - 103.94) / 57.38)),
    ],
)
def test_each_family_gets_its_own_size_and_normalisation(tmp_path, kind, side, expected):
    graph = Graph(("batch", 3, "height", "width"))
    error = graph.op("Abs", graph.op("Sub", "picture", np.reshape(expected, (1, 3, 1, 1))))
    score = graph.op("Exp", graph.op("Mul", graph.op("ReduceMax", error, keepdims=0), -100.0))  # 1 for an exact input
    by_class, whole = graph.op("Reshape", score, [1, 1, 1]), [[[0.0, 0, 1, 1]]]
    outputs = {
        "yolo": [graph.op("Concat", whole, by_class, [[[0.0]]], axis=2)],
        "ssd": [whole, by_class],
        "yolact": [np.zeros((1, 1, 4)), by_class, np.ones((1, 1, 1)), [[0.5, 0.5, 1, 1]], np.ones((1, 4, 4, 1))],
    }[kind]
    segmenter = source(tmp_path, f"{kind}:{graph.save(tmp_path / 'm.onnx', outputs)}", classes=[0])
    assert_array_equal(mask_of(segmenter, np.full((90, 90, 3), (200, 150, 130), np.uint8)), np.full((side, side), 255))


@pytest.fixture(scope="module", params=["boxes", "masks"])
def finder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finder")
    return source(folder, f"yolo:{red_finder(folder / 'm.onnx', request.param == 'masks')}")


@given(st.integers(40, 2000), st.floats(0.15, 6), st.integers(0, 2**32))
def test_letterbox_is_undone_to_within_a_model_pixel(finder, width, aspect, seed):
    size = np.array([width, np.clip(round(width * aspect), 40, 2000)])
    rng = np.random.default_rng(seed)
    low, high = (rng.uniform(0, 0.35, 2) * size).astype(int), (rng.uniform(0.65, 1.1, 2).clip(0, 1) * size).astype(int)
    picture = np.zeros((*size[::-1], 3), np.uint8)
    picture[low[1] : high[1], low[0] : high[0], 0] = 255
    mask = mask_of(finder, picture)
    left, top, across, down = cv2.boundingRect(mask)
    found = np.array([[left, top], [left + across, top + down]]) / mask.shape[::-1] * size
    model_pixel = size.max() / SIDE
    assert np.abs(found - [low, high]).max() <= max(model_pixel, 1)


@given(st.integers(0, 2**32))
def test_mixing_under_a_box_equals_scaling_the_whole_mix(seed):
    rng = np.random.default_rng(seed)
    prototypes, mix = rng.normal(size=(3, *rng.integers(8, 30, 2))).astype("f4"), rng.normal(size=(1, 3)).astype("f4")
    box, size = np.sort(rng.uniform(-0.2, 1.2, (2, 2)), axis=0).reshape(1, 4), tuple(rng.integers(40, 140, 2).tolist())
    shape, filled = Canvas(size, "m"), Canvas(size, "m")
    shape.fill_prototypes(box, np.ones(1), mix, prototypes)
    filled.fill_boxes(box, np.ones(1))
    logits = cv2.resize(np.tensordot(mix[0], prototypes, 1), size)
    clear = np.abs(logits) > 0.3  # older OpenCV warps in steps of 1/32 pixel
    assert_array_equal(shape.mask[clear], (filled.mask * (logits > 0))[clear])


@given(st.integers(0, 2**32))
def test_suppression_agrees_with_a_plain_loop(seed):
    rng = np.random.default_rng(seed)
    origins = rng.uniform(-1, 0.2, (30, 2))
    boxes = np.hstack([origins, origins + rng.uniform(0.3, 1, (30, 2))])
    scores, classes, kept = rng.uniform(0.05, 1, 30), rng.integers(3, size=30), []

    def overlap(a, b):
        shared = np.prod((np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0))
        return shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)

    for n in np.argsort(-scores):
        if all(classes[n] != classes[k] or overlap(boxes[n], boxes[k]) <= 0.3 for k in kept):
            kept.append(n)
    assert sorted(suppress_overlaps(boxes, scores, classes, 0.3)) == sorted(kept)


def test_class_names_come_from_a_list_or_the_file_or_coco(tmp_path):
    assert [class_numbers(["person", "toothbrush"], {}, n, "m") for n in (80, 81, 90, 91)] == [
        [0, 79],
        [1, 80],
        [0, 89],
        [1, 90],
    ]
    path = yolo_columns(tmp_path / "m.onnx", names={0: "trolley", DOG: "person"})
    assert_array_equal(mask_of(source(tmp_path, f"yolo:{path}")), DOGS)
    path.with_suffix(".names").write_text("person\ntrolley\n")
    assert_array_equal(mask_of(source(tmp_path, f"yolo:{path}")), PEOPLE)
    for wanted, count, message in [("dogg", 80, "Did you mean 'dog'"), (80, 80, "0 to 79"), ("person", 3, "numbers")]:
        with pytest.raises(ModelError, match=message):
            class_numbers([wanted], {}, count, "m")


@pytest.mark.parametrize("kind", ["yolo", "yolact", "ssd", "builtin"])
def test_a_file_of_another_kind_is_refused_by_name(tmp_path, kind):
    others = ssd_anchors if kind == "yolo" else yolo_columns
    paths = [others(tmp_path / "other.onnx"), constant_model(tmp_path / "classifier.onnx", [np.zeros((1, 1000))])]
    paths += [constant_model(tmp_path / "text.onnx", [np.zeros((1, 2))], (1, 128))] + [WEIGHTS] * (kind != "builtin")
    for name in ("cut.onnx", "junk.tflite", "weights.pt"):
        paths.append(tmp_path / name)
        paths[-1].write_bytes(paths[0].read_bytes()[:200])
    for path in paths:
        with pytest.raises(ModelError, match=path.name):
            source(tmp_path, f"{kind}:{path}")


def test_a_pose_model_and_raw_logits_are_refused(tmp_path):
    with pytest.raises(ModelError, match="its task is 'pose'"):
        source(tmp_path, f"yolo:{yolo_columns(tmp_path / 'm.onnx', task='pose')}")
    with pytest.raises(ModelError, match="between 0 and 1"):
        mask_of(source(tmp_path, f"yolo:{constant_model(tmp_path / 'm.onnx', [np.full((1, 84, CELLS), -3.0)])}"))


def test_nan_is_an_error_and_not_an_empty_mask(tmp_path):
    graph = Graph()
    root = graph.op("Sqrt", graph.op("Sub", 0.5, graph.op("ReduceMax", "picture", keepdims=0)))  # NaN when bright
    segmenter = source(tmp_path, f"yolo:{graph.save(tmp_path / 'm.onnx', [graph.op('Mul', root, [[[0.1] * 6]])])}")
    with pytest.raises(ModelError, match=r"m\.onnx: gave NaN"):
        mask_of(segmenter, np.full((SIDE, SIDE, 3), 255, np.uint8))


@pytest.mark.parametrize("zero", [None, 0, -128], ids=["float", "uint8", "int8"])
def test_tflite_inputs_and_outputs_are_quantised_as_the_file_says(tmp_path, zero):
    segmenter = source(tmp_path, f"yolo:{tflite_reshape(tmp_path / 'm.tflite', zero)}")
    left_half = np.array([0, 0, 127, 255, 200, 0], np.uint8)  # corners, score and class, as two pixels
    assert mask_of(segmenter, left_half.reshape(1, 2, 3)).tolist() == [[200, 0]]


def test_nan_in_prototypes_is_an_error():
    with pytest.raises(ModelError, match="NaN"):
        Canvas((8, 8), "m").fill_prototypes(np.array([[0, 0, 1, 1]]), [1], [[1.0]], np.full((1, 2, 2), np.nan))


def test_a_missing_runtime_names_its_extra(tmp_path, monkeypatch):
    (tmp_path / "m.tflite").touch()
    for module, spec, extra in [
        ("ai_edge_litert.interpreter", "yolo:m.tflite", "tflite"),
        ("torch", "huggingface:some/model", "huggingface"),
    ]:
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(ModelError, match=rf"\.\[{extra}\]"):
            source(tmp_path, spec)


@pytest.mark.parametrize("spec", ["yolo:{shared}/peers/yolov8n-seg-int8.tflite", "builtin:{own}"])
def test_real_weights_find_the_person(shared, simulated_rooms, spec):
    room = Room.load(simulated_rooms / "single-a", silhouettes=spec.format(shared=shared, own=WEIGHTS))
    masks = make_segmenter(room).segment(next(iter(Playback(room))).frames)
    truth = np.load(simulated_rooms / "single-a" / "masks.npz")["masks"][0] > 0
    found = np.array([cv2.resize(mask, truth.shape[:0:-1]) for mask in masks]) > 100
    assert (found & truth).sum() / (found | truth).sum() > 0.7
