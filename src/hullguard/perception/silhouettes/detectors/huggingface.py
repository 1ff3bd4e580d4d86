"""Detection and segmentation models of the Transformers library, by name or from a folder."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from hullguard.core.arrays import Floats, Mask, Picture
from hullguard.core.observation import Frame
from hullguard.errors import ModelError
from hullguard.perception.failures import check_finite, import_extra, reported
from hullguard.perception.silhouettes.detectors.classes import Classes, class_numbers
from hullguard.perception.silhouettes.detectors.instances import Canvas
from hullguard.perception.silhouettes.detectors.letterbox import Letterbox

MASK_WH = 640, 640  # at most
# No usage reports, no request that the hub convert a checkpoint, and no compiled kernels from the hub.
_QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "DISABLE_SAFETENSORS_CONVERSION": "1", "USE_HUB_KERNELS": "0"}
# Their processors scale the picture and no more, so that a mask spans it.
_MASK_ARCHITECTURES = (
    "DetrForSegmentation",
    "Mask2FormerForUniversalSegmentation",
    "MaskFormerForInstanceSegmentation",
    "RfDetrForInstanceSegmentation",
)


class HuggingFaceSegmenter:
    def __init__(self, name: str, classes: Classes, floor: float) -> None:
        self._name, self._floor = name, floor
        os.environ.update(_QUIET)
        self._torch = import_extra("torch", "huggingface", name)
        transformers = import_extra("transformers", "huggingface", name)
        # The hub's client reads the variable once, and the caller may have imported it already.
        vars(import_extra("huggingface_hub.constants", "huggingface", name))["HF_HUB_DISABLE_TELEMETRY"] = True
        transformers.logging.set_verbosity_error()  # what matters in its loading report is checked below
        with reported(name, "can't be loaded. Check the name, the connection, and pip install '.[huggingface]'"):
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            architecture = (config.architectures or ["model of no stated kind"])[0]
            self._has_masks = architecture in _MASK_ARCHITECTURES
            if not (self._has_masks or architecture.endswith("ForObjectDetection")):
                raise ModelError(
                    f"{name}: is a {architecture}. Choose an object detector, or a {', '.join(_MASK_ARCHITECTURES)}."
                )
            labels = config.id2label
            self._classes = class_numbers(classes, labels, max(labels) + 1, name)
            self._processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
            model, loading = getattr(transformers, architecture).from_pretrained(
                name, dtype=self._torch.float32, output_loading_info=True
            )
        if missing := sorted(loading["missing_keys"]):  # Transformers fills them with random numbers
            raise ModelError(f"{name}: lacks {len(missing)} of its weights, such as {missing[0]}.")
        self._model = model.to("cuda" if self._torch.cuda.is_available() else "cpu").eval()

    def segment(self, frames: Sequence[Frame]) -> list[Mask]:
        # One picture at a time: a batch of unequal pictures would be padded.
        with reported(self._name, "failed"), self._torch.inference_mode():
            return [self._mask(frame.picture) for frame in frames]

    def _mask(self, picture: Picture) -> Mask:
        tensor = self._torch.tensor(np.ascontiguousarray(picture)).permute(2, 0, 1)
        inputs = self._processor(images=[tensor], input_data_format="channels_first", return_tensors="pt")
        outputs = self._model(**inputs.to(self._model.device))
        results = ("logits", "pred_boxes", "pred_masks", "class_queries_logits", "masks_queries_logits")
        check_finite([_array(outputs[key]) for key in results if key in outputs], self._name)
        canvas = Canvas(Letterbox.fitting(picture, MASK_WH).content_wh, self._name)
        if self._has_masks:
            self._paint_shapes(canvas, outputs)
        else:
            (found,) = self._processor.post_process_object_detection(outputs, threshold=self._floor)
            wanted = np.isin(_array(found["labels"]), self._classes)
            canvas.fill_boxes(_array(found["boxes"])[wanted], _array(found["scores"])[wanted])
        return canvas.mask

    def _paint_shapes(self, canvas: Canvas, outputs: Any) -> None:
        """From the raw queries: the library's own post-processing gives each pixel to one class, wanted or not."""
        maskformer = "masks_queries_logits" in outputs
        logits = outputs["class_queries_logits" if maskformer else "logits"][0]
        shapes = outputs["masks_queries_logits" if maskformer else "pred_masks"][0]
        # RF-DETR scores each class alone. The others share one total among the classes and "nothing".
        by_class = logits.sigmoid() if self._model.config.model_type == "rf_detr" else logits.softmax(-1)
        for shape, score in zip(shapes, _array(by_class)[:, self._classes].max(axis=1), strict=True):
            if maskformer and score >= self._floor:  # its confidence includes how sure it is of the shape
                score *= float(shape[shape > 0].sigmoid().mean().nan_to_num())
            if score >= self._floor:
                canvas.fill_shape(_array(shape), score)


def _array(tensor: Any) -> Floats:
    return tensor.cpu().numpy()
