"""A walker's video from real encoders, packet by packet."""

import functools
from dataclasses import dataclass, replace
from fractions import Fraction

import av
import cv2
import numpy as np

SIZE_WH, COUNT, GOP = (192, 128), 36, 12
_X264, _X265 = f"keyint={GOP}:scenecut=0:b-adapt=0:", f"log-level=none:keyint={GOP}:scenecut=0:b-adapt=0:qp=20:"
ENCODERS = {
    "h264": ("h264", {"preset": "ultrafast", "tune": "zerolatency", "x264-params": _X264}),
    "h264 with B-frames": ("h264", {"x264-params": _X264 + "open-gop=1:cqm=jvt:qp=20"}),
    "h264 in slices": ("h264", {"x264-params": _X264 + "slices=4:bframes=0:interlaced=1:qp=20"}),
    "h265": ("hevc", {"preset": "ultrafast", "x265-params": _X265 + "bframes=0:wpp=0:open-gop=0:info=0"}),
    "h265 with B-frames": ("hevc", {"preset": "ultrafast", "x265-params": _X265 + "info=0"}),
    "mjpeg": ("mjpeg", {"huffman": "default", "force_duplicated_matrix": "1"}),
}


@dataclass(frozen=True)
class Coded:
    data: bytes
    pts: int
    dts: int
    key: bool

    def cut(self):
        return replace(self, data=self.data[: len(self.data) // 2])


@functools.cache
def coded(kind):
    codec, options = ENCODERS[kind]
    encoder, rng = av.CodecContext.create(codec, "w"), np.random.default_rng(0)
    encoder.width, encoder.height, encoder.thread_count = *SIZE_WH, 1
    encoder.pix_fmt, encoder.options = "yuvj420p" if codec == "mjpeg" else "yuv420p", dict(options)
    encoder.time_base, encoder.framerate = Fraction(1, 10), 10
    wall, packets = cv2.resize(rng.integers(0, 256, (32, 48, 3), np.uint8), SIZE_WH), []
    for number in range(COUNT):
        picture = wall.copy()
        picture[20:120, 4 * number : 4 * number + 30] = rng.integers(0, 128, (100, 30, 3))
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        frame.pts = number
        packets += encoder.encode(frame)
    return [Coded(bytes(p), p.pts, p.dts, p.is_keyframe) for p in packets + encoder.encode(None)]


def mux(container, kind, packets, tick_s=Fraction(1, 10)):
    stream = container.add_mux_stream(ENCODERS[kind][0], rate=10, width=SIZE_WH[0], height=SIZE_WH[1])
    for one in packets:
        packet = av.Packet(one.data)
        packet.pts, packet.dts, packet.is_keyframe = one.pts + 9, one.dts + 9, one.key
        packet.time_base, packet.stream = tick_s, stream
        container.mux(packet)


@functools.cache
def true_pictures(kind):
    """As bytes, in the order in which they are shown."""
    decoder = av.CodecContext.create(ENCODERS[kind][0], "r")
    frames = [frame for one in coded(kind) for frame in decoder.decode(av.Packet(one.data))] + decoder.decode(None)
    return [frame.to_ndarray(format="rgb24").tobytes() for frame in frames]
