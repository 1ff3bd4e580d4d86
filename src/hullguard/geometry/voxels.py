"""Sets of voxels as bits, 64 of a column to a word, so that growing a whole room's set takes microseconds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import or_

import numpy as np

from hullguard.core.arrays import Array, Bools, Ints
from hullguard.core.compute import kernel

Shape = tuple[int, int, int]
_ONE, _SIX, _TOP = np.uint64(1), np.uint64(6), np.uint64(63)


@dataclass(frozen=True, eq=False)
class Voxels:
    """An immutable set, with the operators &, |, - and ~."""

    words: Array  # uint64 (ceil(nz / 64), nx, ny); bits past nz are zero
    shape: Shape

    @classmethod
    def none(cls, shape: Shape) -> "Voxels":
        return cls(np.zeros((-(-shape[2] // 64), *shape[:2]), np.uint64), shape)

    @classmethod
    def box(cls, shape: Shape, low: Ints | Shape, high: Ints | Shape) -> "Voxels":
        """Indices from `low` up to but not including `high`, cut to the grid."""
        (x0, y0, z0), (x1, y1, z1) = np.clip([low, high], 0, shape).tolist()
        box, column = cls.none(shape), (1 << max(z1, z0)) - (1 << z0)
        for word, plane in enumerate(box.words):
            plane[x0:x1, y0:y1] = (column >> 64 * word) & (2**64 - 1)
        return box

    @classmethod
    def of(cls, array: Bools) -> "Voxels":
        nx, ny, nz = array.shape
        padded = np.zeros((nx, ny, -(-nz // 64) * 64), np.bool_)
        padded[:, :, :nz] = array
        words = np.packbits(padded, bitorder="little").view("<u8").reshape(nx, ny, -1)
        return cls(np.ascontiguousarray(words.transpose(2, 0, 1)), (nx, ny, nz))

    @classmethod
    def at(cls, shape: Shape, indices: Ints, chosen: Bools | None = None) -> "Voxels":
        """From (n, 3) indices inside the grid, or the chosen ones of them."""
        voxels = cls.none(shape)
        _set(voxels.words, indices, np.ones(len(indices), np.bool_) if chosen is None else chosen)
        return voxels

    def array(self) -> Bools:
        array = np.zeros(self.shape, np.bool_)
        self.paint(True, array)
        return array

    def paint(self, value: float, array: Array) -> None:
        """Writes `value` at these voxels of an array of the grid's shape."""
        _paint(self.words, value, array)

    def indices(self) -> Ints:
        """(n, 3)"""
        return _indices(self.words)

    def extent(self) -> Ints:
        """(2, 3): the lowest index on each axis, and one more than the highest."""
        return _extent(self.words)

    def contains(self, indices: Ints) -> Bools:
        """For each of (n, 3) indices inside the grid."""
        return _get(self.words, indices)

    def __len__(self) -> int:
        return _count(self.words)

    def __bool__(self) -> bool:
        return _count(self.words) > 0

    def __and__(self, other: "Voxels") -> "Voxels":
        return Voxels(self.words & other.words, self.shape)

    def __or__(self, other: "Voxels") -> "Voxels":
        return Voxels(self.words | other.words, self.shape)

    def __sub__(self, other: "Voxels") -> "Voxels":
        return Voxels(_without(self.words, other.words), self.shape)

    def __invert__(self) -> "Voxels":
        return Voxels(self.words ^ _everything(self.shape), self.shape)

    def dilate(self, radius: int | Shape, within: "Voxels | None" = None) -> "Voxels":
        """Dilated by a box, or one neighbour at a time through `within` alone."""
        radii = (radius,) * 3 if isinstance(radius, int) else radius
        allowed = _everything(self.shape) if within is None else within.words | self.words
        return Voxels(_dilate(self.words, allowed, *radii), self.shape)

    def dilate_cross(self, radius: int) -> "Voxels":
        """Grown along each axis by itself, which adds less at edges and corners than a box does."""
        return self.dilate((radius, 0, 0)) | self.dilate((0, radius, 0)) | self.dilate((0, 0, radius))

    def extrude(self, steps: int) -> "Voxels":
        """With all that lies up to `steps` above it, or below it for a negative number."""
        return Voxels(_extrude(self.words, steps) & _everything(self.shape), self.shape)

    def erode(self, radius: int | Shape) -> "Voxels":
        """The centres of the boxes that fit wholly in the set, and so in the grid."""
        return _inner(self.shape, radius) - (~self).dilate(radius)


def at_least(sets: Sequence[Voxels], most: int, shape: Shape) -> list[Voxels]:
    """For each count from 0 to `most`, the voxels that lie in at least so many of the sets."""
    counts = np.zeros((most + 1, *Voxels.none(shape).words.shape), np.uint64)
    counts[0] = _everything(shape)
    for voxels in sets:
        _tally(voxels.words.ravel(), counts.reshape(most + 1, -1))
    return [Voxels(words, shape) for words in counts]


def union(sets: Iterable[Voxels], shape: Shape) -> Voxels:
    return reduce(or_, sets, Voxels.none(shape))


@lru_cache(maxsize=8)
def _inner(shape: Shape, radius: int | Shape) -> Voxels:
    return Voxels.box(shape, np.broadcast_to(radius, 3), np.subtract(shape, radius))


@lru_cache(maxsize=4)
def _everything(shape: Shape) -> Array:
    return Voxels.box(shape, (0, 0, 0), shape).words


@kernel
def _set(words: Array, indices: Ints, chosen: Bools) -> None:
    for n in range(len(indices)):
        x, y, z = np.uint64(indices[n, 0]), np.uint64(indices[n, 1]), np.uint64(indices[n, 2])
        words[z >> _SIX, x, y] |= np.uint64(chosen[n]) << (z & _TOP)


@kernel
def _get(words: Array, indices: Ints) -> Bools:
    held = np.empty(len(indices), np.bool_)
    for n in range(len(indices)):
        x, y, z = np.uint64(indices[n, 0]), np.uint64(indices[n, 1]), np.uint64(indices[n, 2])
        held[n] = (words[z >> _SIX, x, y] >> (z & _TOP)) & _ONE
    return held


@kernel
def _bits(word: np.uint64) -> np.uint64:
    """How many are set. LLVM knows this idiom, and makes one instruction of it."""
    word -= word >> _ONE & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + (word >> np.uint64(2) & np.uint64(0x3333333333333333))
    return (word + (word >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)) * np.uint64(0x0101010101010101) >> np.uint64(
        56
    )


@kernel
def _lowest(word: np.uint64) -> np.uint64:
    return _bits(~word & (word - _ONE))


@kernel
def _count(words: Array) -> int:
    count = np.uint64(0)
    for word in words.ravel():
        count += _bits(word)
    return int(np.int64(count))


@kernel
def _extent(words: Array) -> Ints:
    extent = np.zeros((2, 3), np.int64)
    extent[0] = 2**31
    for w in range(words.shape[0]):
        heights = np.uint64(0)
        for x in range(words.shape[1]):
            for y in range(words.shape[2] if _occupied(words, x) else 0):
                if words[w, x, y]:
                    heights |= words[w, x, y]
                    extent[0, 0], extent[1, 0] = min(extent[0, 0], x), max(extent[1, 0], x + 1)
                    extent[0, 1], extent[1, 1] = min(extent[0, 1], y), max(extent[1, 1], y + 1)
        for z in range(64):
            if heights >> np.uint64(z) & _ONE:
                extent[0, 2], extent[1, 2] = min(extent[0, 2], 64 * w + z), 64 * w + z + 1
    return extent


@kernel
def _paint(words: Array, value: float, array: Array) -> None:
    depth, nx, ny = words.shape
    for w in range(depth):
        for x in range(nx):
            for y in range(ny):
                word = words[w, x, y]
                while word:
                    array[x, y, np.uint64(64 * w) + _lowest(word)] = value
                    word &= word - _ONE


@kernel
def _indices(words: Array) -> Ints:
    depth, nx, ny = words.shape
    indices, n = np.empty((_count(words), 3), np.int32), np.uint64(0)
    for x in range(nx):
        for y in range(ny):
            for w in range(depth):
                word = words[w, x, y]
                while word:
                    indices[n, 0], indices[n, 1], indices[n, 2] = x, y, np.uint64(64 * w) + _lowest(word)
                    word, n = word & (word - _ONE), n + _ONE
    return indices


@kernel
def _without(words: Array, others: Array) -> Array:
    rest, first, second = np.empty(words.size, np.uint64), words.ravel(), others.ravel()
    for n in range(len(rest)):
        rest[n] = first[n] & ~second[n]
    return rest.reshape(words.shape)


@kernel
def _extrude(words: Array, steps: int) -> Array:
    grown = words.copy().reshape(len(words), -1)
    for _ in range(abs(steps)):
        for n in range(len(grown)):  # each word before the one from which its last bit comes
            w = len(grown) - 1 - n if steps > 0 else n
            for i in range(grown.shape[1]):
                grown[w, i] |= grown[w, i] << _ONE if steps > 0 else grown[w, i] >> _ONE
            if n + 1 < len(grown):
                grown[w] |= grown[w - 1] >> _TOP if steps > 0 else grown[w + 1] << _TOP
    return grown.reshape(words.shape)


@kernel
def _tally(words: Array, counts: Array) -> None:
    for count in range(len(counts) - 1, 0, -1):
        more, fewer = counts[count], counts[count - 1]
        for n in range(len(words)):
            more[n] |= fewer[n] & words[n]


@kernel
def _occupied(planes: Array, x: int) -> bool:
    bits = np.uint64(0)
    for w in range(len(planes)):
        for y in range(planes.shape[2]):
            bits |= planes[w, x, y]
    return bits != 0


@kernel
def _dilate(words: Array, allowed: Array, rx: int, ry: int, rz: int) -> Array:
    """Only the rows of x that changed in one step can change others in the next."""
    depth, nx, ny = words.shape
    now, wide = words.copy(), np.zeros_like(words)
    column, changed = np.zeros(ny + 2, np.uint64), np.zeros(nx + 2, np.bool_)
    for x in range(nx):
        changed[x + 1] = _occupied(words, x)
    for step in range(max(rx, ry, rz)):
        shift, sideways = np.uint64(step < rz), ~np.uint64(0) if step < ry else np.uint64(0)
        for x in range(nx):
            for w in range(depth if changed[x + 1] else 0):
                for y in range(ny):
                    word = now[w, x, y]
                    column[y + 1] = word | (word << shift) | (word >> shift)
                for y in range(ny if step < rz and w > 0 else 0):
                    column[y + 1] |= now[w - 1, x, y] >> _TOP
                for y in range(ny if step < rz and w + 1 < depth else 0):
                    column[y + 1] |= now[w + 1, x, y] << _TOP
                for y in range(ny):
                    wide[w, x, y] = column[y + 1] | ((column[y] | column[y + 2]) & sideways)
        reach, before_changed = int(step < rx), False
        for x in range(nx):
            touched, news = before_changed or changed[x + 1] or changed[x + 2], np.uint64(0)
            before, after = np.uint64(max(x - reach, 0)), np.uint64(min(x + reach, nx - 1))
            for w in range(depth if touched else 0):
                for y in range(ny):
                    added = (wide[w, before, y] | wide[w, x, y] | wide[w, after, y]) & allowed[w, x, y]
                    news |= added & ~now[w, x, y]
                    now[w, x, y] |= added
            before_changed, changed[x + 1] = changed[x + 1], news != 0
        if not changed.any():
            break
    return now
