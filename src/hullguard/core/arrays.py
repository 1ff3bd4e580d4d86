"""Names for the arrays that pass between stages."""

from typing import Any, TypeVar

from numpy.typing import NDArray

# The names are for readers. OpenCV's and NumPy's own annotations lose the element type too often to check it.
Array = NDArray[Any]
Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[Any]
Picture = NDArray[Any]  # (height, width, 3) uint8 RGB
Mask = NDArray[Any]  # (height, width) uint8 over the whole picture, at any size; 255 where a person is certain
Point = tuple[float, float, float]
Size = tuple[int, int]  # width, height

A = TypeVar("A", bound=Array)


def read_only(array: A) -> A:
    array.flags.writeable = False
    return array


def as_point(values: Any) -> Point:
    x, y, z = values
    return float(x), float(y), float(z)
