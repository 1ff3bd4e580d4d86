// Where the room is seen from, and the mouse that changes it.

import { dot, plus } from "./shapes.js";

const ZOOM = 3.2; // 1 / tan of half the upright field of view
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Of four sides, the one from which the least tall furniture stands in the way. Each obstacle is a list of triangles.
export function clearestYaw(obstacles, low, high) {
  const [x, y] = plus(low, high).map((sum) => sum / 2);
  const clutter = (yaw) => {
    let sum = 0;
    for (const corners of obstacles) {
      for (let n = 0; n < corners.length; n += 3) {
        sum += corners[n + 2] ** 2 * ((corners[n] - x) * Math.cos(yaw) + (corners[n + 1] - y) * Math.sin(yaw));
      }
    }
    return sum;
  };
  return [-1.2, -1.95, 1.2, 1.95].map((yaw) => [clutter(yaw), yaw]).sort((a, b) => a[0] - b[0])[0][1];
}

export class Orbit {
  constructor(canvas, low, high, homeYaw, onChange) {
    Object.assign(this, { canvas, low, high, homeYaw, onChange, size: Math.hypot(...plus(high, low, -1)) });
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointermove = (event) => event.buttons && this.#drag(event);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.range = clamp(this.range * Math.exp(event.deltaY / 800), this.size / 8, this.size * 5);
      onChange();
    }, { passive: false });
  }

  home(plan = false) {
    this.target = this.low.map((value, axis) => value + (this.high[axis] - value) * (axis < 2 ? 0.5 : 0.36));
    [this.yaw, this.pitch] = plan ? [-Math.PI / 2, Math.PI / 2] : [this.homeYaw, 0.6];
    this.range = this.size * (plan ? 1.55 : 1.42);
    this.onChange();
  }

  #drag({ movementX, movementY, shiftKey, buttons }) {
    if (shiftKey || buttons > 1) {
      const [right, up] = this.#axes(), step = (2 * this.range) / ZOOM / this.canvas.clientHeight;
      this.target = plus(plus(this.target, right, -movementX * step), up, movementY * step);
    } else {
      this.yaw -= movementX / 200;
      this.pitch = clamp(this.pitch + movementY / 200, 0.02, Math.PI / 2);
    }
    this.onChange();
  }

  #axes() {
    const [cy, sy, cp, sp] = [Math.cos(this.yaw), Math.sin(this.yaw), Math.cos(this.pitch), Math.sin(this.pitch)];
    return [[-sy, cy, 0], [-sp * cy, -sp * sy, cp], [-cp * cy, -cp * sy, -sp]];
  }

  // The four rows of the matrix from the room to clip space.
  rows() {
    const [right, up, forward] = this.#axes(), eye = plus(this.target, forward, -this.range);
    const row = (axis, scale, shift = 0) => [...axis.map((value) => value * scale), shift - dot(axis, eye) * scale];
    const aspect = this.canvas.clientWidth / this.canvas.clientHeight, zoom = ZOOM * Math.min(1, aspect / 1.4);
    return [row(right, zoom / aspect), row(up, zoom), row(forward, 1, -this.range / 10), row(forward, 1)];
  }

  // Shares of the canvas's width and height; null behind the eye.
  project(point) {
    const [x, y, , w] = this.rows().map((row) => dot(row, point) + row[3]);
    return w > 0 ? [0.5 + x / w / 2, 0.5 - y / w / 2] : null;
  }
}
