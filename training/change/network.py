"""The change network: the planes of `hullguard.perception.difference` to logits of the same size."""

import torch

from hullguard.perception.difference import PLANES
from training.layers import INPUT, OUTPUT, Convolution, Layer, Merge
from training.network import MaskNetwork

# Multiples of 16 fill the processor's int8 registers.
WIDTHS = {INPUT: PLANES, "s2": 32, "s4": 48, "s8": 64, "s16": 64, "m2": 16, OUTPUT: 4}


def _encoder_stage(stride: int, source: str, dilation: int = 1) -> list[Layer]:
    group = f"s{stride}"
    return [
        Convolution(f"down{stride}", source, group, stride=2),
        Convolution(f"stage{stride}", f"down{stride}", group, dilation=dilation),
    ]


def _decoder_stage(stride: int, coarse: str, width: str) -> list[Layer]:
    return [
        Merge(f"sum{stride}", f"stage{stride}", f"s{stride}", coarse),
        Convolution(f"mix{stride}", f"sum{stride}", width),
    ]


class ChangeNetwork(MaskNetwork):
    layers = (
        *_encoder_stage(2, INPUT),
        *_encoder_stage(4, "stage2"),
        *_encoder_stage(8, "stage4"),
        *_encoder_stage(16, "stage8", dilation=2),  # sees far enough to tell a lamp from a sheet
        *_decoder_stage(8, "stage16", "s4"),
        *_decoder_stage(4, "mix8", "s2"),
        *_decoder_stage(2, "mix4", "m2"),
        Convolution(OUTPUT, "mix2", OUTPUT, relu=False),
    )
    mean, spread = (
        torch.full((1, PLANES, 1, 1), 128.0),
        torch.tensor([64.0, 64, 64, 32, 32, 32, 64, 32]).view(1, -1, 1, 1),
    )
