// Meshes and voxel maps as flat lists of triangles: x, y, z for each corner.

import { bytesOf } from "./dom.js";

export const plus = (a, b, scale = 1) => a.map((value, n) => value + b[n] * scale);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const scaledTo = (a, length) => a.map((value) => (value * length) / (Math.hypot(...a) || 1));
export const quad = (a, b, c, d) => [a, b, c, a, c, d].flat();

export function meshTriangles(mesh) {
  const vertices = new Float32Array(bytesOf(mesh.vertices).buffer), faces = new Uint32Array(bytesOf(mesh.faces).buffer);
  return new Float32Array(faces.length * 3).map((_, n) => vertices[faces[Math.floor(n / 3)] * 3 + (n % 3)]);
}

// WebGL's own lines are one pixel wide.
export function rod(from, to, radius) {
  const along = plus(to, from, -1), side = scaledTo(cross(along, [0.01, 0.02, 1]), radius);
  const ring = [side, scaledTo(cross(along, side), radius)];
  ring.push(...ring.map((offset) => scaledTo(offset, -radius)));
  return ring.flatMap((a, n) => {
    const b = ring[(n + 1) % 4];
    return quad(plus(from, a), plus(from, b), plus(to, b), plus(to, a));
  });
}

export async function inflate(base64) {
  const stream = new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// The outer faces of packed voxels. Upright runs of faces are joined, which saves most of the triangles.
export function voxelTriangles(bits, { shape: [nx, ny, nz], origin_m, voxel_m }) {
  const has = (x, y, z) => {
    if (x < 0 || y < 0 || z < 0 || x >= nx || y >= ny || z >= nz) return 0;
    const n = (x * ny + y) * nz + z;
    return (bits[n >> 3] >> (7 - (n & 7))) & 1;
  };
  const out = [];
  const face = (...corners) => {
    for (const n of [0, 1, 2, 0, 2, 3]) for (const axis of [0, 1, 2]) out.push(origin_m[axis] + corners[n][axis] * voxel_m);
  };
  const sides = [[-1, 0, 0, 0, 0, 1], [1, 0, 1, 0, 1, 1], [0, -1, 0, 0, 1, 0], [0, 1, 0, 1, 1, 1]];
  for (let x = 0; x < nx; x++) {
    for (let y = 0; y < ny; y++) {
      const start = (x * ny + y) * nz;
      if (!bits.subarray(start >> 3, ((start + nz) >> 3) + 1).some(Boolean)) continue;
      for (let z = 0; z <= nz; z++) {
        if (has(x, y, z) !== has(x, y, z - 1)) face([x, y, z], [x + 1, y, z], [x + 1, y + 1, z], [x, y + 1, z]);
      }
      for (const [dx, dy, x0, y0, x1, y1] of sides) {
        for (let z = 0; z < nz; z++) {
          const low = z;
          while (has(x, y, z) && !has(x + dx, y + dy, z)) z++;
          if (z > low) face([x + x0, y + y0, low], [x + x1, y + y1, low], [x + x1, y + y1, z], [x + x0, y + y0, z]);
        }
      }
    }
  }
  return out;
}
