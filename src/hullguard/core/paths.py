"""Writing results without harming earlier ones, and without leaving half a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from hullguard.errors import OutputError


def refuse_to_overwrite(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise OutputError(f"{path} already exists. Choose another name, or pass --overwrite.")


def unused(path: Path) -> Path:
    """`path`, or else the first of name-2, name-3, ... that is free."""
    names = (path if n == 1 else path.with_stem(f"{path.stem}-{n}") for n in count(1))
    return next(name for name in names if not name.exists())


@contextmanager
def writing_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: can't be written: {error.strerror or error}.") from None


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A file that appears under its name only once it is complete."""
    with writing_errors(path):
        if path.exists() and not path.is_file():
            raise OutputError(f"{path}: is a folder or a device. Give the name of a file.")
        partial = path.with_name(f".{path.name[-50:]}.{uuid4().hex}.part")  # its own, should two programs write at once
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
