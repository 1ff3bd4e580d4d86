// The room in 3D.

import { byId, cssColour, element, metres, objectName, personColour, personName } from "./dom.js";
import { clearestYaw, Orbit } from "./orbit.js";
import { Painter } from "./painter.js";
import { inflate, meshTriangles, plus, quad, rod, voxelTriangles } from "./shapes.js";

const BLIND = [150, 130, 235], WHITE = [255, 255, 255];
const isShown = (layer) => byId("layers").querySelector(`[name=${layer}]`)?.checked ?? true;

// Lifts each label clear of those below it.
function spread(labels) {
  const boxes = labels.map((label) => [label, label.getBoundingClientRect()]).sort(([, a], [, b]) => b.top - a.top);
  boxes.forEach(([label, box], n) => {
    const top = box.top;
    for (const [, other] of boxes.slice(0, n)) {
      const overlaps = box.left < other.right && other.left < box.right && box.bottom > other.top && other.bottom > box.top;
      if (overlaps) box.y = other.top - box.height - 1;
    }
    label.style.marginTop = `${box.top - top}px`;
  });
}

export class Stage {
  #scene = null;
  #faults = [];
  #meshed = {}; // the packed map from which each layer was last built
  #drawing = false;

  constructor(room) {
    this.room = room;
    const canvas = byId("space"), gl = canvas.getContext("webgl2");
    if (!gl) {
      byId("hint").textContent = "The 3D view needs WebGL 2, which this browser lacks or has switched off.";
      return;
    }
    // A lost context would leave an empty room on show.
    canvas.addEventListener("webglcontextlost", () => { byId("hint").textContent = "The 3D view has failed. Reload the page."; });
    const low = room.grid.origin_m, high = plus(low, room.grid.shape, room.grid.voxel_m);
    this.painter = new Painter(gl);
    const shapes = room.obstacles.map(meshTriangles);
    this.orbit = new Orbit(canvas, low, high, clearestYaw(shapes, low, high), () => this.#redraw());
    this.#furnish(low, high, shapes);
    this.orbit.home();
    byId("oblique").onclick = () => this.orbit.home();
    byId("plan").onclick = () => this.orbit.home(true);
    byId("layers").onchange = () => this.#scene && this.show(this.#scene, this.#faults);
    new ResizeObserver(() => this.#redraw()).observe(canvas);
  }

  #furnish([x0, y0], [x1, y1], shapes) {
    const { painter, room: { colours, cameras, obstacles } } = this, lines = [];
    const floor = (a, b, c, d, z) => quad([a, b, z], [c, b, z], [c, d, z], [a, d, z]);
    for (let x = Math.ceil(x0); x <= x1; x++) lines.push(...floor(x - 0.01, y0, x + 0.01, y1, -0.004));
    for (let y = Math.ceil(y0); y <= y1; y++) lines.push(...floor(x0, y - 0.01, x1, y + 0.01, -0.004));
    painter.set("floor", floor(x0, y0, x1, y1, -0.01), { colour: colours.floor });
    painter.set("grid", lines, { colour: colours.grid });
    const frustums = cameras.flatMap(({ position_m, corners_m }) =>
      corners_m.flatMap((corner, n) => [...rod(position_m, corner, 0.007), ...rod(corner, corners_m[(n + 1) % 4], 0.007)]));
    painter.set("cameras", frustums, { colour: colours.silhouette });
    obstacles.forEach((obstacle, n) => {
      const alpha = ["wall", "door", "glass"].includes(obstacle.kind) ? 0.15 : 1;
      painter.set(`obstacle ${n}`, shapes[n], { colour: colours.furniture, alpha, layer: "furniture" });
    });
  }

  async show(scene, faults) {
    if (!this.painter) return;
    const { painter, room } = this, { colours } = room;
    [this.#scene, this.#faults] = [scene, faults];
    const seen = scene.persons.filter((person) => person.seen);
    const owners = seen.map(({ id, box_m: [low, high] }) => {
      const size = plus(high, low, -1);
      return { place: plus(low, size, 0.5), size, colour: personColour(room, id) };
    });
    const looks = {
      people: { colour: colours.people[0], owners },
      blind: { colour: BLIND, alpha: 0.13 },
      keep_out: { colour: colours.keep_out, alpha: 0.17 },
    };
    const changed = Object.keys(looks).filter((layer) => layer === "people" || (isShown(layer) && this.#meshed[layer] !== scene[layer]));
    const maps = await Promise.all(changed.map((layer) => inflate(scene[layer])));
    if (scene !== this.#scene) return;
    changed.forEach((layer, n) => {
      painter.set(layer, voxelTriangles(maps[n], room.grid), looks[layer]);
      this.#meshed[layer] = scene[layer];
    });
    painter.set("robots", meshTriangles(scene.robots), { colour: colours.robot });
    painter.set("gaps", scene.gaps.flatMap((gap) => rod(...gap.ends_m, 0.014)), { colour: WHITE, onTop: true });
    this.#redraw();
  }

  #redraw() {
    if (this.#drawing) return;
    this.#drawing = true;
    requestAnimationFrame(() => {
      this.#drawing = false;
      this.painter.draw(this.orbit.rows(), isShown);
      byId("labels").replaceChildren(...this.#labels());
      spread([...byId("labels").children]);
    });
  }

  #labels() {
    const { room } = this, { persons = [], objects = [], gaps = [] } = this.#scene ?? {};
    const atFault = (name) => this.#faults.some((fault) => fault.camera === name);
    const above = (person) => [...person.centre_m.slice(0, 2), person.box_m[1][2] + 0.1];
    return [
      ...room.cameras.map(({ name, position_m }) => this.#label(name, position_m, room.colours[atFault(name) ? "alarm" : "silhouette"])),
      ...persons.map((person) => this.#label(personName(person), above(person), personColour(room, person.id))),
      ...objects.map((object) => this.#label(objectName(object), above(object), room.colours.keep_out)),
      ...gaps.map(({ ends_m: [from, to], distance_m }) => this.#label(metres(distance_m), plus(from, plus(to, from, -1), 0.5))),
    ].filter(Boolean);
  }

  #label(text, point, colour) {
    const place = this.orbit.project(point);
    if (!place) return null;
    const label = element("span", colour ? "" : "gap", text);
    Object.assign(label.style, { left: `${place[0] * 100}%`, top: `${place[1] * 100}%`, color: colour ? cssColour(colour) : "" });
    return label;
  }
}
