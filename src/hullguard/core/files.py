"""Reading the text files that users write, and ordering the names that they give."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hullguard.errors import HullguardError, RoomError

MAX_TEXT_BYTES = 64 * 2**20
MAX_TOML_LINES = 30_000
MAX_KEY_PARTS = 16  # tomllib's time and memory grow with the square of this
_DOTTED_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_KEY_PARTS}}}""")
_TOML_TRAPS = {
    "\\": " Write paths with forward slashes.",
    "\u00a0": " It holds a no-break space, as text copied from a web page does: retype the spaces.",
    "\u201c": ' Use straight quotes: ".',
    "```": " Remove the lines of backticks.",
}


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            size = path.stat().st_size or max_bytes  # a pipe or a device has no size, and may have no end
            if size > max_bytes or len(text := file.read(size + 1)) > max_bytes:
                raise RoomError(f"{path}: larger than the limit of {max_bytes // 2**20} MiB. Is it the right file?")
        return text
    except OSError as error:
        raise RoomError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise RoomError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, 4 * 2**20)
    if not text.strip():
        raise RoomError(f"{path}: the file is empty.")
    return parse_toml(text, path)


def parse_toml(text: str, source: Path | str) -> dict[str, Any]:
    if text.count("\n") > MAX_TOML_LINES:
        raise RoomError(f"{source}: longer than the limit of {MAX_TOML_LINES:,} lines. Is it the right file?")
    if found := _DOTTED_KEY.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise RoomError(f"{source}: line {line} has a dotted key over the limit of {MAX_KEY_PARTS} parts.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # The line itself is not quoted: it may hold a camera's password.
        hint = "".join(advice for mark, advice in _TOML_TRAPS.items() if mark in text)
        raise RoomError(f"{source}: not valid TOML: {_cause(error)}.{hint}") from None


def name_parts(name: str) -> tuple[str | int, ...]:
    """Words and numbers, without case, separators or leading zeros: `Cam_01` gives ("cam", 1)."""
    return tuple(int(part) if part.isdecimal() else part for part in re.findall(r"\d{1,99}|[^\W\d_]+", name.casefold()))


def natural_order(name: str) -> tuple[list[tuple[bool, str | int]], str]:
    """A sort key by which `cam10` follows `cam9`."""
    return [(isinstance(part, str), part) for part in name_parts(name)], name


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise RoomError(f"{path}: not valid JSON: {_cause(error)}.") from None


@contextmanager
def expecting(path: Path, what: str) -> Iterator[None]:
    """Reports a file whose structure is not that of its format."""
    try:
        yield
    except HullguardError:
        raise
    except Exception as error:  # decoders raise anything at a flipped bit
        if isinstance(error, OSError) and error.filename is not None:
            raise RoomError(f"{error.filename}: {error.strerror}.") from None
        cause = _cause(error)
        if cause == str(error):
            cause = f"it is damaged, or holds something else ({cause[:300] or type(error).__name__})"
        raise RoomError(f"{path}: can't be read as {what}: {cause}.") from None


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"{error} is missing"
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if "set_int_max_str_digits" in str(error):
        return "a number in it has thousands of digits"
    return str(error)
