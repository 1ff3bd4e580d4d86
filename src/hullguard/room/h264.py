"""Finds lost H.264 frames by their numbers. FFmpeg fills such a gap with copies, and calls the result whole."""

import re
from collections.abc import Iterator

_SLICE, _IDR_SLICE, _SPS = 1, 5, 7
_PROFILES_WITH_CHROMA_FORMAT = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)
_START_CODE = re.compile(b"\0\0\1")


class _Bits:
    """Reads a NAL unit's fields (ITU-T H.264, 7.2). Past its end it raises ValueError."""

    def __init__(self, unit: bytes) -> None:
        payload = unit[1:].replace(b"\0\0\3", b"\0\0")
        self._bits, self._at = f"{int.from_bytes(payload):0{8 * len(payload)}b}", 0

    def fixed(self, count: int) -> int:
        self._at += count
        return int(self._bits[self._at - count : self._at], 2)

    def golomb(self) -> int:
        return self.fixed(2 * (self._bits.index("1", self._at) - self._at) + 1) - 1


class FrameNumbers:
    """`frame_num` rises by one after each reference frame, whatever the frame rate. Others may go missing unharmed."""

    def __init__(self, extradata: bytes) -> None:
        # MP4 and Matroska put its length before each unit, and their first SPS at a fixed place (ISO 14496-15).
        self._length_bytes = extradata[4] % 4 + 1 if extradata[:1] == b"\1" and len(extradata) > 8 else 0
        self._headers = [extradata[8:]] if self._length_bytes else _START_CODE.split(extradata)[1:]
        self._width, self._fields, self._last = 0, False, 0

    def follows(self, packet: bytes, first: bool) -> bool:
        """Whether no reference frame is missing before this packet. Decoding starts anew at one that is `first`."""
        try:
            for unit in self._units(packet):
                if (kind := unit[0] % 32) == _SPS:
                    self._read_sps(_Bits(unit))
                elif kind in (_SLICE, _IDR_SLICE) and self._width:
                    bits = _Bits(unit[:16])
                    bits.golomb(), bits.golomb(), bits.golomb()  # the first macroblock, the type and the PPS
                    step = (bits.fixed(self._width) - self._last) % 2**self._width
                    if unit[0] >> 5:  # a reference frame
                        self._last += step
                    return first or kind == _IDR_SLICE or step == 1 or (step == 0 and self._fields)
        except (ValueError, IndexError):
            return False
        return True

    def _units(self, packet: bytes) -> Iterator[bytes]:
        while self._headers:
            yield self._headers.pop()
        if not self._length_bytes:
            yield from (packet[code.end() : code.end() + 512] for code in _START_CODE.finditer(packet))
        at = 0
        while self._length_bytes and (start := at + self._length_bytes) < len(packet):
            yield packet[start : start + 512]
            at = start + int.from_bytes(packet[at:start])

    def _read_sps(self, bits: _Bits) -> None:
        """7.3.2.1.1, as far as frame_mbs_only_flag."""
        profile, _, _ = bits.fixed(8), bits.fixed(16), bits.golomb()
        planes = False
        if profile in _PROFILES_WITH_CHROMA_FORMAT:
            full_chroma = bits.golomb() == 3
            planes = full_chroma and bool(bits.fixed(1))
            bits.golomb(), bits.golomb(), bits.fixed(1)
            for matrix in range((12 if full_chroma else 8) * bits.fixed(1)):
                scale = 8
                for _ in range((16 if matrix < 6 else 64) * bits.fixed(1)):
                    code = bits.golomb()
                    if not (scale := (scale + (code + 1) // 2 * (1 if code % 2 else -1)) % 256):
                        break
        width, order = bits.golomb() + 4, bits.golomb()
        if order == 0:
            bits.golomb()
        elif order == 1:
            bits.fixed(1), bits.golomb(), bits.golomb()
            for _ in range(bits.golomb()):
                bits.golomb()
        _, gaps_allowed, _, _ = bits.golomb(), bits.fixed(1), bits.golomb(), bits.golomb()
        self._width, self._fields = 0 if gaps_allowed or planes or width > 16 else width, not bits.fixed(1)
