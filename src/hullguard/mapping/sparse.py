"""Network layers on a sparse set of voxels, each a row of 16 numbers.

A row fills one or two vector registers. numba does not find that out alone, so the innermost step is spelt out for
LLVM, which turns it into whatever vector instructions the processor has.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hullguard.core.arrays import Floats, Ints
from hullguard.core.compute import kernel
from hullguard.geometry.voxels import Shape

WIDTH = 16
TAPS = 7  # a voxel itself, then its neighbours at -x, +x, -y, +y, -z, +z
_ROW = ir.VectorType(ir.FloatType(), WIDTH)
_ZERO, _INDEX = ir.Constant(_ROW, None), cgutils.intp_t
_ROWS_AT_ONCE = 6  # they share each load of weights, and no sum waits for the one before
_CACHED = 32 * _ROWS_AT_ONCE  # rows that stay in the fastest cache from one layer to the next
Layers = tuple[Floats, ...]  # weights and biases in turn
_FUSED = ["contract"]
_intrinsic: Callable[[Any], Any] = intrinsic


def _addresses(context: Any, builder: Any, kinds: Any, arrays: Any) -> list[Any]:
    """Of the first elements of C-ordered arrays."""
    return [context.make_array(kind)(context, builder, array).data for kind, array in zip(kinds, arrays, strict=True)]


def _row(builder: Any, first: Any, number: Any) -> Any:
    return builder.gep(first, [builder.mul(number, number.type(WIDTH))])


def _load(builder: Any, address: Any) -> Any:
    return builder.load(builder.bitcast(address, _ROW.as_pointer()), align=4)


def _store(builder: Any, row: Any, address: Any) -> None:
    builder.store(row, builder.bitcast(address, _ROW.as_pointer()), align=4)


def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_ZERO, number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(cgutils.int32_t, WIDTH), None))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _layer(
    builder: Any, count: Any, inputs: Callable[[Any], list[Any]], weight: Any, bias: Any, out: Any, skip: bool
) -> None:
    """out[n] = relu(bias + the rows at `inputs(n)` side by side @ weight), plus the first of those if `skip`."""
    with cgutils.for_range_slice(builder, _INDEX(0), count, _INDEX(_ROWS_AT_ONCE)) as (first, _):
        # The last batch repeats the last row.
        numbers = [builder.add(first, _INDEX(n)) for n in range(_ROWS_AT_ONCE)]
        numbers = [
            builder.select(builder.icmp_signed("<", n, count), n, builder.sub(count, _INDEX(1))) for n in numbers
        ]
        batch, sums = [inputs(number) for number in numbers], [_load(builder, bias)] * _ROWS_AT_ONCE
        for column in range(len(batch[0]) * WIDTH):
            weights = _load(builder, builder.gep(weight, [_INDEX(column * WIDTH)]))
            for n, rows in enumerate(batch):
                x = builder.load(builder.gep(rows[column // WIDTH], [_INDEX(column % WIDTH)]))
                sums[n] = builder.fadd(sums[n], builder.fmul(_splat(builder, x), weights, flags=_FUSED), flags=_FUSED)
        for number, rows, total in zip(numbers, batch, sums, strict=True):
            total = _larger(builder, total, _ZERO)
            _store(builder, builder.fadd(total, _load(builder, rows[0])) if skip else total, _row(builder, out, number))


@_intrinsic
def _mix(_: Any, parts: Any, weight: Any, bias: Any, out: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        sources = _addresses(context, builder, signature.args[0], cgutils.unpack_tuple(builder, values[0]))
        weight, bias, out = _addresses(context, builder, signature.args[1:4], values[1:4])
        _layer(builder, values[4], lambda n: [_row(builder, source, n) for source in sources], weight, bias, out, False)

    return types.void(parts, weight, bias, out, types.intp), generate


@_intrinsic
def _convolve(_: Any, x: Any, table: Any, weight: Any, bias: Any, nothing: Any, out: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        x, table, weight, bias, nothing, out = _addresses(context, builder, signature.args[:6], values[:6])

        def around(number: Any) -> list[Any]:
            first = builder.gep(table, [builder.mul(number, _INDEX(TAPS))])
            rows = [builder.sext(builder.load(builder.gep(first, [_INDEX(tap)])), _INDEX) for tap in range(TAPS)]
            return [builder.select(builder.icmp_signed("<", n, _INDEX(0)), nothing, _row(builder, x, n)) for n in rows]

        _layer(builder, values[6], around, weight, bias, out, True)

    return types.void(x, table, weight, bias, nothing, out, types.intp), generate


@_intrinsic
def _pool(_: Any, x: Any, into: Any, shares: Any, total: Any, most: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        x, into, shares, total, most = _addresses(context, builder, signature.args[:5], values[:5])
        with cgutils.for_range(builder, values[5]) as loop:
            added, target = _load(builder, _row(builder, x, loop.index)), builder.load(builder.gep(into, [loop.index]))
            share = _splat(builder, builder.load(builder.gep(shares, [target])))
            sums, peaks = _row(builder, total, target), _row(builder, most, target)
            _store(builder, builder.fadd(_load(builder, sums), builder.fmul(added, share)), sums)
            _store(builder, _larger(builder, added, _load(builder, peaks)), peaks)

    return types.void(x, into, shares, total, most, types.intp), generate


@kernel
def mix(parts: tuple[Floats, ...], weight: Floats, bias: Floats) -> Floats:
    """relu(bias + the parts side by side @ weight), written over the first part."""
    _mix(parts, weight, bias, parts[0], len(parts[0]))
    return parts[0]


@kernel
def convolve(x: Floats, table: Ints, weight: Floats, bias: Floats, nothing: Floats, out: Floats) -> None:
    """Each row plus relu(bias + its neighbours side by side @ weight). `nothing` stands in for a missing one."""
    _convolve(x, table, weight, bias, nothing, out, len(out))


@kernel
def pool(x: Floats, into: Ints, shares: Floats, total: Floats, most: Floats) -> None:
    """Adds each row, times its target's share, into its target; and keeps the largest."""
    _pool(x, into, shares, total, most, len(into))


@kernel
def encode(
    pairs: Floats, rows: Ints, start: int, stop: int, layers: Layers, shares: Floats, mean: Floats, most: Floats
) -> None:
    """Two layers on the pairs whose rising `rows` lie from `start` to `stop`, pooled into those rows."""
    first, end = np.searchsorted(rows, start), np.searchsorted(rows, stop)
    some = np.empty((_CACHED, WIDTH), np.float32)
    for n in range(first, end, _CACHED):
        count = min(_CACHED, end - n)
        _mix((pairs[n:],), layers[0], layers[1], some, count)
        _mix((some,), layers[2], layers[3], some, count)
        _pool(some, rows[n:], shares, mean, most, count)


@kernel
def weighed(x: Floats, weight: Floats) -> Floats:
    sums = np.empty(len(x), np.float32)
    for n in range(len(x)):
        total = np.float32(0)
        for column in range(WIDTH):
            total += x[n, column] * weight[column]
        sums[n] = total
    return sums


@kernel
def lookup(indices: Ints, shape: Shape) -> Ints:
    """For each voxel, one more than its row; 0 for the others."""
    table = np.zeros(shape, np.int32)
    for n in range(len(indices)):
        table[indices[n, 0], indices[n, 1], indices[n, 2]] = n + 1
    return table


@kernel
def coarsened(indices: Ints, shape: Shape, side: int) -> tuple[Ints, Ints, Ints]:
    """Each voxel's cell of `side` voxels a side, the cells' indices, and their `lookup`."""
    table = np.zeros((shape[0] // side + 1, shape[1] // side + 1, shape[2] // side + 1), np.int32)
    cells, cell_indices, count = np.empty(len(indices), np.int32), np.empty_like(indices), 0
    cell_of = np.arange(max(shape)) // side
    for n in range(len(indices)):
        x, y, z = cell_of[indices[n, 0]], cell_of[indices[n, 1]], cell_of[indices[n, 2]]
        if table[x, y, z] == 0:
            cell_indices[count, 0], cell_indices[count, 1], cell_indices[count, 2] = x, y, z
            count += 1
            table[x, y, z] = count
        cells[n] = table[x, y, z] - 1
    return cells, cell_indices[:count], table


@kernel
def neighbours(indices: Ints, table: Ints, step: int) -> Ints:
    """(n, TAPS) rows; -1 for a voxel that is not in the set."""
    flat, (nx, ny, nz), found = table.ravel(), table.shape, np.empty((len(indices), TAPS), np.int32)
    for n in range(len(indices)):
        x, y, z = indices[n, 0], indices[n, 1], indices[n, 2]
        here = (x * ny + y) * nz + z
        found[n, 0] = n
        found[n, 1] = flat[np.uint64(here - step * ny * nz)] - 1 if x >= step else -1
        found[n, 2] = flat[np.uint64(here + step * ny * nz)] - 1 if x + step < nx else -1
        found[n, 3] = flat[np.uint64(here - step * nz)] - 1 if y >= step else -1
        found[n, 4] = flat[np.uint64(here + step * nz)] - 1 if y + step < ny else -1
        found[n, 5] = flat[np.uint64(here - step)] - 1 if z >= step else -1
        found[n, 6] = flat[np.uint64(here + step)] - 1 if z + step < nz else -1
    return found
