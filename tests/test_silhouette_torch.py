"""Hugging Face models, and the export of deformable convolutions."""

import json

import cv2
import numpy as np
import pytest
from silhouette_models import mask_of, source

from hullguard import Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.errors import ModelError
from hullguard.io.sources.playback import Playback
from hullguard.perception.inference import Network, read_model
from hullguard.perception.silhouettes.catalogue import make_segmenter

REASON = "needs the huggingface extra"
torch = pytest.importorskip("torch", reason=REASON)
torchvision = pytest.importorskip("torchvision", reason=REASON)
transformers = pytest.importorskip("transformers", reason=REASON)

LABELS = {0: "cat", 1: "person", 2: "dog"}
PICTURE = cv2.resize(np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype=np.uint8), (640, 480))


def test_detr_boxes_the_people_that_the_builtin_network_finds():
    room = Room.load(DEMO_ROOM)
    frames = next(frame_set.frames[:1] for frame_set in Playback(room) if frame_set.time_s >= 2)
    (boxes,) = make_segmenter(Room.load(DEMO_ROOM, silhouettes="huggingface:facebook/detr-resnet-50")).segment(frames)
    people = cv2.resize(make_segmenter(room).segment(frames)[0], boxes.shape[::-1]) > 200
    assert people.any() and (boxes[people] >= 128).mean() > 0.9
    assert (boxes >= 128).sum() < 6 * people.sum()


def small_model(kind):
    """A model with seeded weights, and its processor."""
    torch.manual_seed(0)
    if kind == "rf_detr":
        config = transformers.RfDetrConfig(id2label=LABELS, num_queries=4, group_detr=1, decoder_layers=1)
        processor = transformers.RfDetrImageProcessor(size={"height": 224, "width": 224})
        return transformers.RfDetrForInstanceSegmentation(config), processor
    stages = ["stage1", "stage2", "stage3", "stage4"]
    backbone = transformers.SwinConfig(embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, out_features=stages)
    config = transformers.Mask2FormerConfig(
        backbone_config=backbone, id2label=LABELS, num_queries=4, encoder_layers=1, decoder_layers=2
    )
    processor = transformers.Mask2FormerImageProcessor(size={"height": 384, "width": 384})
    return transformers.Mask2FormerForUniversalSegmentation(config), processor


def save(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("kind", ["rf_detr", "mask2former"])
def test_instance_masks_agree_with_the_librarys_own(tmp_path, kind):
    model, processor = small_model(kind)
    folder = save(tmp_path / "model", model.eval(), processor)
    mask = mask_of(source(tmp_path, f"huggingface:{folder}", classes=[0, 1, 2], confidence=0.001), PICTURE)
    with torch.no_grad():
        outputs = model(**processor(images=PICTURE, return_tensors="pt"))
    (found,) = processor.post_process_instance_segmentation(
        outputs, threshold=0.001, target_sizes=[(480, 640)], return_binary_maps=True
    )
    scores = np.array([segment["score"] for segment in found["segments_info"]])
    expected = (found["segmentation"].numpy() * scores[:, None, None]).max(axis=0) * 255
    # The library keeps only as many instances as it has queries, so ours may hold more but never less.
    assert expected.any() and (mask >= expected - 3).mean() > 0.97
    assert mask.max() == pytest.approx(expected.max(), abs=3)
    assert (np.abs(mask - expected)[mask == mask.max()] <= 3).mean() > 0.9


def test_other_models_and_damaged_ones_are_refused(tmp_path):
    model, processor = small_model("mask2former")
    with torch.no_grad():
        model.class_predictor.bias.fill_(float("nan"))
    folder = save(tmp_path / "model", model, processor)
    with pytest.raises(ModelError, match="NaN"):
        mask_of(source(tmp_path, f"huggingface:{folder}"), PICTURE)
    config = json.loads((folder / "config.json").read_text())
    for change, message in [({"decoder_layers": 3}, "lacks"), ({"architectures": ["BertModel"]}, "is a BertModel")]:
        (folder / "config.json").write_text(json.dumps(config | change))
        with pytest.raises(ModelError, match=message):
            source(tmp_path, f"huggingface:{folder}")


def test_a_models_own_code_is_not_run(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ModelError, match="custom code"):
        source(tmp_path, f"huggingface:{tmp_path}")
    assert not (tmp_path / "ran").exists()


@pytest.mark.filterwarnings("ignore")  # the tracer's, about sizes that become constants
@pytest.mark.parametrize("stride", [1, 2])
def test_the_exported_deformable_convolution_equals_torchvisions(tmp_path, stride):
    from hullguard.silhouettes.export_yolact import DeformableConvolution

    torch.manual_seed(0)
    layer, image = DeformableConvolution(4, 5, 3, stride, 1, 1), torch.randn(1, 4, 11, 14) * 4
    with torch.no_grad():
        offsets, gates = layer.conv_offset_mask(image).split([18, 9], dim=1)
        expected = torchvision.ops.deform_conv2d(
            image, offsets, layer.weight, layer.bias, stride, 1, 1, gates.sigmoid()
        )
    torch.onnx.export(layer, (image,), tmp_path / "layer.onnx", opset_version=17, dynamo=False)
    (found,) = Network(read_model(tmp_path / "layer.onnx"), tuple(image.shape), 1)(image.numpy())
    np.testing.assert_allclose(found, expected.numpy(), atol=1e-3)
