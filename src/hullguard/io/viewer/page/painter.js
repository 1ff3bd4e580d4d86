// Draws named lists of triangles with WebGL 2, each in one flat-shaded colour.

import { fitToScreen } from "./dom.js";

const MAX_OWNERS = 16;
const VERTEX = `#version 300 es
  uniform mat4 clip_from_room;
  layout(location = 0) in vec3 corner;
  out vec3 place;
  void main() { place = corner; gl_Position = clip_from_room * vec4(corner, 1); }`;
const FRAGMENT = `#version 300 es
  precision highp float;
  uniform vec4 colour;
  uniform int owners;
  uniform vec3 owner_places[${MAX_OWNERS}], owner_sizes[${MAX_OWNERS}], owner_colours[${MAX_OWNERS}];
  in vec3 place;
  out vec4 pixel;
  void main() {
    vec3 normal = normalize(cross(dFdx(place), dFdy(place))), paint = colour.rgb;
    float least = 1e9;
    for (int n = 0; n < owners; n++) {
      float gap = length((place - owner_places[n]) / owner_sizes[n]);
      if (gap < least) { least = gap; paint = owner_colours[n]; }
    }
    pixel = vec4(paint * (0.68 + 0.36 * dot(normal, vec3(0.2, -0.45, 0.87))), 1) * colour.a;
  }`;

export class Painter {
  #parts = new Map();

  constructor(gl) {
    this.gl = gl;
    this.program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    gl.linkProgram(this.program);
    gl.useProgram(this.program);
    gl.enableVertexAttribArray(0);
    for (const feature of [gl.DEPTH_TEST, gl.BLEND, gl.POLYGON_OFFSET_FILL]) gl.enable(feature);
    gl.depthFunc(gl.LEQUAL);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    const names = ["clip_from_room", "colour", "owners", "owner_places", "owner_sizes", "owner_colours"];
    this.at = Object.fromEntries(names.map((name) => [name, gl.getUniformLocation(this.program, name)]));
  }

  // With `owners`, each place takes the colour of the one whose box fits it best.
  set(name, triangles, { colour, alpha = 1, owners = [], onTop = false, layer = name }) {
    const { gl } = this, buffer = this.#parts.get(name)?.buffer ?? gl.createBuffer();
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(triangles), gl.DYNAMIC_DRAW);
    this.#parts.set(name, { buffer, count: triangles.length / 3, colour, alpha, onTop, layer, owners: owners.slice(0, MAX_OWNERS) });
  }

  draw(rows, isShown) {
    const { gl } = this, rank = (part) => (part.onTop ? 2 : part.alpha < 1 ? 1 : 0);
    fitToScreen(gl.canvas);
    gl.viewport(0, 0, gl.canvas.width, gl.canvas.height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix4fv(this.at.clip_from_room, true, rows.flat());
    const parts = [...this.#parts.values()].filter((part) => isShown(part.layer)).sort((a, b) => rank(a) - rank(b));
    parts.forEach((part, n) => {
      gl.polygonOffset(0, -8 * n); // voxels share their planes with the floor and with each other
      this.#drawPart(part);
    });
  }

  #drawPart({ buffer, count, colour, alpha, owners, onTop }) {
    const { gl, at } = this, shares = (rgb) => rgb.map((value) => value / 255);
    if (onTop) gl.clear(gl.DEPTH_BUFFER_BIT);
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    gl.uniform4f(at.colour, ...shares(colour), alpha);
    gl.uniform1i(at.owners, owners.length);
    if (owners.length) {
      gl.uniform3fv(at.owner_places, owners.flatMap((owner) => owner.place));
      gl.uniform3fv(at.owner_sizes, owners.flatMap((owner) => owner.size));
      gl.uniform3fv(at.owner_colours, owners.flatMap((owner) => shares(owner.colour)));
    }
    gl.depthMask(alpha === 1);
    gl.drawArrays(gl.TRIANGLES, 0, count);
    gl.depthMask(true);
  }
}
