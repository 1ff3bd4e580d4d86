"""The network's wiring, as a table that running, pruning and export all read: an encoder and a top-down decoder.

From stride 8 on, the encoder is ResNet-18's. Its first layers are far lighter, since those cost most and know least.
"""

from dataclasses import dataclass

INPUT = "rgb"
OUTPUT = "head"
STRIDE = 32  # the sides of a picture are multiples of this


@dataclass(frozen=True)
class Convolution:
    """relu(norm(conv(source)) + shortcut). Layers of one `group` are summed somewhere, so they share their channels."""

    name: str
    source: str
    group: str
    kernel: int = 3
    stride: int = 1
    shortcut: str | None = None
    relu: bool = True
    dilation: int = 1

    @property
    def padding(self) -> int:
        return self.kernel // 2 * self.dilation


@dataclass(frozen=True)
class Merge:
    """`source` plus `coarse`, enlarged to twice its size."""

    name: str
    source: str
    group: str
    coarse: str


Layer = Convolution | Merge


def _block(name: str, source: str, group: str, dilation: int = 1) -> list[Layer]:
    return [
        Convolution(f"{name}_c", source, f"{name}_c", dilation=dilation),
        Convolution(name, f"{name}_c", group, shortcut=source, dilation=dilation),
    ]


def _encoder_stage(stage: str, source: str) -> list[Layer]:
    """Two residual blocks, at half the size. The last layer has the stage's name."""
    return [
        Convolution(f"{stage}_skip", source, stage, 1, 2, relu=False),
        Convolution(f"{stage}_a", source, f"{stage}_a", stride=2),
        Convolution(f"{stage}_b", f"{stage}_a", stage, shortcut=f"{stage}_skip"),
        *_block(stage, f"{stage}_b", stage),
    ]


def _decoder_stage(stride: int, coarse: str) -> list[Layer]:
    group = f"sum{stride}"
    return [
        Convolution(f"thin{stride}", coarse, group, 1),
        Convolution(f"side{stride}", f"stage{stride}", group, 1),
        Merge(group, f"side{stride}", group, f"thin{stride}"),
        Convolution(f"mix{stride}", group, f"mix{stride}"),
    ]


STEM = Convolution("stem", INPUT, "stem", stride=2)
LAYERS: tuple[Layer, ...] = (
    STEM,
    Convolution("stage4_b", "stem", "stage4", stride=2),
    *_block("stage4", "stage4_b", "stage4"),
    *_encoder_stage("stage8", "stage4"),
    *_encoder_stage("stage16", "stage8"),
    *_encoder_stage("stage32", "stage16"),
    *_block("context", "stage32", "stage32", dilation=2),  # takes in the whole of someone near the lens
    *_decoder_stage(16, "context"),
    *_decoder_stage(8, "mix16"),
    *_decoder_stage(4, "mix8"),
    Convolution(OUTPUT, "mix4", OUTPUT, relu=False),  # four channels: a 2 x 2 block of logits
)
CONVOLUTIONS = tuple(layer for layer in LAYERS if isinstance(layer, Convolution))
GROUP_OF = {INPUT: INPUT} | {layer.name: layer.group for layer in LAYERS}

# Channels of each group before any pruning.
FULL_WIDTHS = (
    {INPUT: 3, "stem": 32, "stage4": 64, "stage4_c": 64, "context_c": 256, OUTPUT: 4}
    | {f"stage{stride}{part}": 16 * stride for stride in (8, 16, 32) for part in ("", "_a", "_c")}
    | {f"{part}{stride}": 8 * stride for stride in (4, 8, 16) for part in ("sum", "mix")}
)


def multiplications_per_pixel(widths: dict[str, int]) -> float:
    """Multiply-adds for each pixel of the picture. Int8 latency is close to proportional to this."""
    strides, total = {INPUT: 1}, 0.0
    for layer in LAYERS:
        step = layer.stride if isinstance(layer, Convolution) else 1
        strides[layer.name] = strides[layer.source] * step
        if isinstance(layer, Convolution):
            total += widths[GROUP_OF[layer.source]] * widths[layer.group] * (layer.kernel / strides[layer.name]) ** 2
    return total
