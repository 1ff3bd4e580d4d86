"""Reading the text files that users write, and ordering the names that they give."""

import json
import re
import tomllib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from hullguard.errors import RoomError

MAX_TEXT_BYTES = 64 * 2**20
_TOML_TRAPS = {
    "\\": " Write paths with forward slashes.",
    "\u00a0": " It holds a no-break space, as text copied from a web page does: retype the spaces.",
    "\u201c": ' Use straight quotes: ".',
    "```": " Remove the lines of backticks.",
}


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise RoomError(f"{path}: larger than the limit of {max_bytes // 2**20} MiB. Is it the right file?")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise RoomError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise RoomError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, 4 * 2**20)
    if not text.strip():
        raise RoomError(f"{path}: the file is empty.")
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        # The line itself is not quoted: it may hold a camera's password.
        hint = "".join(advice for mark, advice in _TOML_TRAPS.items() if mark in text)
        raise RoomError(f"{path}: not valid TOML: {error}.{hint}") from None


def name_parts(name: str) -> tuple[str | int, ...]:
    """Words and numbers, without case, separators or leading zeros: `Cam_01` gives ("cam", 1)."""
    return tuple(int(part) if part.isdecimal() else part for part in re.findall(r"\d+|[^\W\d_]+", name.casefold()))


def natural_order(name: str) -> tuple[list[tuple[bool, str | int]], str]:
    """A sort key by which `cam10` follows `cam9`."""
    return [(isinstance(part, str), part) for part in name_parts(name)], name


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise RoomError(f"{path}: not valid JSON: {error}.") from None


@contextmanager
def expecting(path: Path, what: str) -> Iterator[None]:
    """Reports a file whose structure is not that of its format."""
    try:
        yield
    except (
        KeyError,
        IndexError,
        TypeError,
        ValueError,
        AttributeError,
        OSError,
        EOFError,
        BadZipFile,
        zlib.error,
    ) as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else error
        raise RoomError(f"{path}: can't be read as {what}: {detail}.") from None
