"""The pixel of each voxel in one camera, computed once and kept in blocks.

Nearly all of a room is empty. One test of a block against a coarse picture of a mask settles its 64 voxels.
"""

from functools import lru_cache

import numpy as np

from hullguard.core.arrays import Array, Bools, Floats, Ints, Mask, Size
from hullguard.core.compute import kernel
from hullguard.geometry.voxels import Shape, Voxels
from hullguard.room.camera import Camera
from hullguard.room.grid import Grid

SIDE = 4
BLOCK = SIDE**3  # the voxel at (i, j, k) of a block has place 16 i + 4 j + k
_TILES = 64  # a row of tiles is one word
_CHUNK = 512  # blocks; small enough for the processor's cache
_ONE, _NIBBLE = np.uint64(1), np.uint64(15)
_PLACES = np.indices((SIDE,) * 3).reshape(3, -1).T
_LEVEL = np.zeros(BLOCK, np.float32)


@lru_cache(maxsize=2)
def block_corners(shape: Shape) -> Ints:
    """(blocks, 3): the index of each block's first voxel."""
    return np.ascontiguousarray(np.indices([-(-side // SIDE) for side in shape], np.int32).reshape(3, -1).T * SIDE)


class Projection:
    def __init__(self, camera: Camera, grid: Grid, size_wh: Size, margin_m: float = 0.0) -> None:
        """For images of `size_wh`. `margin_m` is how far from a mask a voxel may be and still concern the caller."""
        self.grid, self.size_wh = grid, size_wh
        self.corners = block_corners(grid.shape)
        count = len(self.corners)
        # Flat indices; 0 where not `valid`. Reading them is most of the work of carving, so they are kept short.
        self.pixels = np.zeros((count, BLOCK), np.uint16 if size_wh[0] * size_wh[1] <= 2**16 else np.uint32)
        self.fractions = np.zeros((count, BLOCK), np.uint8)  # sixteenths of a pixel: down * 16 + across
        self.valid = np.zeros(count, np.uint64)  # a bit for each place that the camera has a say on
        self.px_per_m = np.empty(count, np.float32)
        self._rows, self._columns = np.zeros(count, np.uint16), np.zeros(count, np.uint64)
        offsets_m = _PLACES * grid.voxel_m @ camera.rotation.T
        for start in range(0, count, _CHUNK):
            part = slice(start, start + _CHUNK)
            corners_m = camera.to_camera(grid.centres_m(self.corners[part]))
            points_m = np.tile(corners_m, BLOCK) + offsets_m.ravel()
            at = camera.lens.project(points_m.reshape(-1, 3))
            tables = (
                table[part]
                for table in (self.pixels, self.fractions, self.valid, self.px_per_m, self._rows, self._columns)
            )
            _tabulate(at, self.corners[part], grid.shape, camera.size_wh, size_wh, grid.voxel_m, margin_m, *tables)
        rays_m = grid.centres_m(self.corners + (SIDE - 1) / 2) - camera.position_m
        self.steepness = (rays_m[:, 2] ** 2 / np.maximum((rays_m**2).sum(axis=1), 1e-9)).astype(np.float32)
        self._block_depths_m = camera.to_camera(grid.centres_m(self.corners))[:, 2].astype(np.float32)
        self._place_depths_m = offsets_m[:, 2].astype(np.float32)
        self._nothing = np.zeros(count, np.float32)
        self.in_view = self.cone(np.ones(size_wh[::-1], np.uint8))

    def near(self, mask: Mask, level: int = 1) -> Bools:
        """The blocks within whose margin the mask may reach `level`."""
        return _near(mask, level, self._rows, self._columns)

    def cone(self, mask: Mask) -> Voxels:
        """The voxels whose pixel is not 0."""
        return self.within((mask == 0).view(np.uint8), mask, self._nothing)

    def within(self, distances: Mask, mask: Mask, limits: Floats) -> Voxels:
        """The voxels whose pixel's distance from the mask is at most their block's limit."""
        return self._at_most(distances, self.near(mask), limits, _LEVEL)

    def behind(self, depth_m: Floats, slack_m: float) -> Voxels:
        """The voxels whose centre lies more than `slack_m` behind a depth map."""
        beyond = self._block_depths_m >= depth_m.min() - self._place_depths_m.max()
        blocks = self.near(np.isfinite(depth_m).view(np.uint8)) & beyond
        return self._at_most(depth_m, blocks, self._block_depths_m, self._place_depths_m - np.float32(slack_m))

    def _at_most(self, image: Array, blocks: Bools, by_block: Floats, by_place: Floats) -> Voxels:
        voxels = Voxels.none(self.grid.shape)
        _at_most(image.ravel(), self.pixels, self.valid, self.corners, blocks, by_block, by_place, voxels.words)
        return voxels


@kernel
def _tabulate(
    at: Floats,
    corners: Ints,
    shape: Shape,
    calibrated_wh: Size,
    size_wh: Size,
    voxel_m: float,
    margin_m: float,
    pixels: Array,
    fractions: Array,
    valid: Array,
    px_per_m: Floats,
    rows: Array,
    columns: Array,
) -> None:
    width, height = size_wh
    across, down = width / calibrated_wh[0], height / calibrated_wh[1]
    for block in range(len(corners)):
        left, right, top, bottom, squares, pairs = width, -1, height, -1, 0.0, 0
        first = block * BLOCK
        for n in range(BLOCK):
            u, v = (at[first + n, 0] + 0.5) * across, (at[first + n, 1] + 0.5) * down
            x, y, z = corners[block, 0] + (n >> 4), corners[block, 1] + (n >> 2 & 3), corners[block, 2] + (n & 3)
            if not (0 <= u < width and 0 <= v < height and x < shape[0] and y < shape[1] and z < shape[2]):
                continue
            pixels[block, n] = int(v) * width + int(u)
            fractions[block, n] = (int(v * 16) & 15) << 4 | int(u * 16) & 15
            valid[block] |= _ONE << np.uint64(n)
            left, right, top, bottom = min(left, int(u)), max(right, int(u)), min(top, int(v)), max(bottom, int(v))
            for axis in (1, 4, 16):  # flipping this bit gives a neighbour
                du, dv = at[first + (n ^ axis), 0] - at[first + n, 0], at[first + (n ^ axis), 1] - at[first + n, 1]
                if du == du:
                    squares, pairs = squares + (du * across) ** 2 + (dv * down) ** 2, pairs + 1
        # A step in a random direction shows two thirds of its squared length in a picture.
        px_per_m[block] = np.sqrt(1.5 * squares / pairs) / voxel_m if pairs else width
        if right >= 0:
            pad = int(np.ceil(margin_m * px_per_m[block]))
            rows[block] = (
                min(bottom + pad, height - 1) * _TILES // height * _TILES + max(top - pad, 0) * _TILES // height
            )
            for tile in range(max(left - pad, 0) * _TILES // width, min(right + pad, width - 1) * _TILES // width + 1):
                columns[block] |= _ONE << np.uint64(tile)


@kernel
def _near(mask: Mask, level: int, rows: Array, columns: Array) -> Bools:
    height, width = mask.shape
    tile_of = np.empty(width, np.uint64)
    for x in range(width):
        tile_of[x] = _ONE << np.uint64(x * _TILES // width)
    # spans[last * 64 + first] has a bit for each column of tiles that is marked in any of those rows of tiles.
    spans, running = np.empty(_TILES * _TILES, np.uint64), np.zeros(_TILES, np.uint64)
    peak, threshold = np.empty(width, np.uint8), np.uint8(level)
    for last in range(_TILES):
        for x in range(width):
            peak[x] = 0
        for y in range(np.uint64(-(-last * height // _TILES)), np.uint64(-(-(last + 1) * height // _TILES))):
            for x in range(width):
                peak[x] = max(peak[x], mask[y, x])
        word = np.uint64(0)
        for x in range(width):
            word |= tile_of[x] * np.uint64(peak[x] >= threshold)
        for first in range(last + 1):
            running[first] |= word
            spans[np.uint64(last * _TILES + first)] = running[first]
    near = np.empty(len(rows), np.bool_)
    for block in range(len(rows)):
        near[block] = spans[rows[block]] & columns[block] != 0
    return near


@kernel
def _at_most(
    image: Array,
    pixels: Array,
    valid: Array,
    corners: Ints,
    blocks: Bools,
    by_block: Floats,
    by_place: Floats,
    words: Array,
) -> None:
    """In the chosen blocks, sets each voxel whose pixel is at most the sum of the two limits."""
    values, flags = np.empty(BLOCK, image.dtype), np.empty(BLOCK, np.uint8)
    octets, flat, (_, nx, ny) = flags.view(np.uint64), words.ravel(), words.shape
    end = np.uint64(len(flat) - 1)
    for block in range(len(blocks)):
        if not blocks[block]:
            continue
        limit, places = by_block[block], np.uint64(0)
        for n in range(BLOCK):
            values[n] = image[pixels[block, n]]
        for n in range(BLOCK):
            flags[n] = np.float32(values[n]) <= limit + by_place[n]
        for n in range(8):  # this product gathers the lowest bits of eight bytes
            places |= octets[n] * np.uint64(0x0102040810204080) >> np.uint64(56) << np.uint64(8 * n)
        places &= valid[block]
        if places:
            z = corners[block, 2]
            first, height = ((z >> 6) * nx + corners[block, 0]) * ny + corners[block, 1], np.uint64(z & 63)
            for column in range(SIDE * SIDE):  # past the grid there are no bits to set
                word = min(np.uint64(first + (column >> 2) * ny + (column & 3)), end)
                flat[word] |= (places >> np.uint64(4 * column) & _NIBBLE) << height


@kernel
def slots_of(indices: Ints, shape: Shape) -> Ints:
    """For (n, 3) voxel indices, block * 64 + place."""
    slots, deep, high = np.empty(len(indices), np.int32), (shape[1] + 3) >> 2, (shape[2] + 3) >> 2
    for n in range(len(indices)):
        x, y, z = indices[n, 0], indices[n, 1], indices[n, 2]
        slots[n] = (((x >> 2) * deep + (y >> 2)) * high + (z >> 2)) * BLOCK + ((x & 3) << 4) + ((y & 3) << 2) + (z & 3)
    return slots
