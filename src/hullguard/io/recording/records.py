"""The records of an MCAP file that may be damaged anywhere.

The library's own reader believes every length, and skips a chunk whose opcode has changed. Only a chunk's content has a
checksum, so all that frames it is checked here.
"""

import os
import struct
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.stream_reader import breakup_chunk, read_magic

MAX_RECORD_BYTES = 2**30  # the cloud of the largest grid fits
DAMAGE = McapError, struct.error, zstandard.ZstdError, ValueError, OverflowError
_KINDS: dict[int, Any] = {
    Opcode.HEADER: records.Header,
    Opcode.SCHEMA: records.Schema,
    Opcode.CHANNEL: records.Channel,
    Opcode.CHUNK: records.Chunk,
    Opcode.MESSAGE_INDEX: records.MessageIndex,
    Opcode.ATTACHMENT: records.Attachment,
    Opcode.METADATA: records.Metadata,
    Opcode.DATA_END: records.DataEnd,
}


def read_records(path: Path) -> Iterator[records.McapRecord]:
    """Up to the index. Raises one of `DAMAGE` at the first record that is not whole."""
    with path.open("rb") as file:
        read_magic(ReadDataStream(file))
        record = None
        while not isinstance(record, records.DataEnd):
            opcode, length = struct.unpack("<BQ", file.read(9))
            if opcode not in _KINDS or length > min(os.fstat(file.fileno()).st_size - file.tell(), MAX_RECORD_BYTES):
                raise ValueError("no record begins here")
            record = _KINDS[opcode].read(body := ReadDataStream(BytesIO(file.read(length))))
            if body.count != length:
                raise ValueError("a record is not as long as it says")
            yield from _unpacked(record) if isinstance(record, records.Chunk) else [record]


def _unpacked(chunk: records.Chunk) -> list[records.McapRecord]:
    size = zstandard.frame_content_size(chunk.data) if chunk.compression == "zstd" else -1
    if size not in (-1, chunk.uncompressed_size) or chunk.uncompressed_size > MAX_RECORD_BYTES:
        raise ValueError("a chunk is not as large as it says")
    return breakup_chunk(chunk, validate_crc=True)
