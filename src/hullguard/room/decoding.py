"""Decodes video, and withholds every frame from a loss or an error up to the next key frame.

A decoder paints over what is missing with the pictures before it, in which a walker is not yet there.
"""

import logging
import re
from collections.abc import Callable, Iterator

import av
import av.logging
import numpy as np
from av.container import InputContainer

from hullguard.core.arrays import Mask
from hullguard.room.h264 import FrameNumbers

# FFmpeg tells of most damage in its log alone. Its `explode` mode would also refuse the malformed metadata of many
# healthy cameras, and so would taking every complaint for damage.
_LOST = re.compile(r"RTP: (missed|PT=.*bad cseq)|Packet corrupt|invalid as first byte of an EBML|exceeds containing")
_DAMAGED = re.compile(
    r"concealing|error while decoding MB|decode_slice_header error"  # H.264 and older
    r"|undecodable NALU: [12]?\d$|Could not find ref|cu_qp_delta|CABAC_MAX_BIN|mismatching checksum"  # H.265
    r"|^overread \d|^error (y=|dc|count)"  # JPEG
)
_UNFINISHED = re.compile("EOI missing")  # damage only in a camera that is known to end its JPEGs
_NOISE = b"\xa5\x5a" * 32


class _Twin:
    """FFmpeg reads on past the end of a cut H.265 slice, without a word. A second decoder, which finds other bytes
    there, then paints another picture."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._to_annex_b = av.BitStreamFilterContext("hevc_mp4toannexb", stream)
        self.decoder = av.CodecContext.create("hevc", "r")
        if not (extradata := stream.codec_context.extradata or b"").startswith(b"\1"):
            self.decoder.extradata = extradata

    def agrees(self, packet: "av.Packet[av.VideoStream]", frames: list[av.VideoFrame]) -> bool:
        units = b"".join(map(bytes, self._to_annex_b.filter(av.Packet(bytes(packet))))) if packet.size else b""
        twins = self.decoder.decode(av.Packet(units + _NOISE) if units else None)
        # An edit list hides frames from the first decoder alone.
        pairs = zip(twins, frames, strict=False)
        return all(all(map(np.array_equal, _planes(twin), _planes(frame))) for twin, frame in pairs)


def _planes(frame: av.VideoFrame) -> list[Mask]:
    """Without the padding of their rows."""
    depth = 1 if frame.format.components[0].bits <= 8 else 2
    return [np.asarray(plane).reshape(plane.height, -1)[:, : plane.width * depth] for plane in frame.planes]


def whole_frames(
    container: InputContainer, clock: Callable[[], float] = lambda: 0.0
) -> Iterator[tuple[float, list[av.VideoFrame] | None]]:
    """For each packet of the first video stream, its arrival and its frames: None while damage withholds them."""
    _listen_to_ffmpeg()
    stream = container.streams.video[0]
    decoder, packets = stream.codec_context, container.demux(stream)
    decoder.options = {"err_detect": "crccheck"}
    numbers = FrameNumbers(decoder.extradata or b"") if decoder.name == "h264" else None
    if numbers:
        decoder.thread_count = 1  # with threads, it does not look for missing parts of a picture
    twin = _Twin(stream) if decoder.name == "hevc" else None
    waiting, damaged, finishes, suspects = True, False, False, 0
    while True:
        with av.logging.Capture() as log:
            if (packet := next(packets, None)) is None:
                return
            arrival_s = clock()
            # The parser is a packet behind the demuxer, so the loss may be in the next one.
            suspects = 2 if packet.is_corrupt or _tells(log, _LOST) else max(suspects - 1, 0)
            frames: list[av.VideoFrame] = []
            whole = not suspects
            if whole and (packet.is_keyframe or not waiting):
                try:
                    if waiting and damaged and numbers:  # an error leaves coefficients behind, which spoil one decoding
                        packet.decode()
                        decoder.flush_buffers()
                    frames = packet.decode()
                    finishes |= not (unfinished := _tells(log, _UNFINISHED))
                    whole = (
                        not (_tells(log, _DAMAGED) or any(frame.is_corrupt for frame in frames))
                        and not (finishes and unfinished)
                        and (not numbers or numbers.follows(bytes(packet), first=waiting))
                        and (not twin or twin.agrees(packet, frames))
                    )
                except av.FFmpegError:
                    whole = False
                waiting = False
            if not whole:
                waiting = damaged = True
                decoder.flush_buffers()
                if twin:
                    twin.decoder.flush_buffers()
        yield arrival_s, None if waiting and damaged else frames


def _listen_to_ffmpeg() -> None:
    if av.logging.get_level() is None:  # what is not captured stays unprinted, as it may hold a camera's password
        logging.getLogger("libav").setLevel(logging.CRITICAL + 1)
    av.logging.set_level(max(av.logging.get_level() or 0, av.logging.INFO))
    av.logging.set_skip_repeated(False)


def _tells(log: list[tuple[int, str, str]], words: re.Pattern[str]) -> bool:
    return any(words.search(message) for _, _, message in log)
