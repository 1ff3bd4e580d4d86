"use strict";
const MAX_MISS_M = 0.05, MIN_CROSSING_DEG = 10, MIN_SIDE_M = 0.02, ZOOM = 5, LOUPE_PX = 160;
const byId = (id) => document.getElementById(id);
const say = (text) => { byId("status").textContent = text; };
const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const plus = (a, b, times = 1) => a.map((value, i) => value + times * b[i]);
const fixed = (value) => (Math.round(value * 1000) / 1000 + 0).toFixed(3);
const list = (values) => `[${values.map(fixed).join(", ")}]`;
const points = [], boxes = [];
let first = null; // the click that waits for its twin

function rayAt({ grid, rays }, shares) {
  const [x, y] = shares.map((share) => Math.min(Math.max(share, 0), 0.999999) * (grid - 1));
  let sum = [0, 0, 0];
  for (const [right, down] of [[0, 0], [1, 0], [0, 1], [1, 1]]) {
    const ray = rays[(Math.floor(y) + down) * grid + Math.floor(x) + right];
    if (!ray) return null;
    sum = plus(sum, ray, (right ? x % 1 : 1 - (x % 1)) * (down ? y % 1 : 1 - (y % 1)));
  }
  return sum.map((value) => value / Math.hypot(...sum));
}

// The middle of the shortest line between two rays, or why there is none.
function cross(a, b) {
  const gap = plus(b.origin, a.origin, -1), cos = dot(a.ray, b.ray);
  if (Math.abs(cos) > Math.cos(MIN_CROSSING_DEG * Math.PI / 180)) return { problem: "These views are in line. Use another." };
  const alongA = (dot(gap, a.ray) - cos * dot(gap, b.ray)) / (1 - cos * cos), alongB = alongA * cos - dot(gap, b.ray);
  const near = plus(a.origin, a.ray, alongA), between = plus(plus(b.origin, b.ray, alongB), near, -1);
  const miss = Math.hypot(...between);
  if (miss > MAX_MISS_M || alongA < 0 || alongB < 0) return { problem: "These rays do not meet. Is it the same corner?" };
  return { at: plus(near, between, 0.5), miss };
}

function mark(view, shares) {
  const ring = view.appendChild(document.createElement("span"));
  ring.className = "mark";
  ring.dataset.label = points.length + 1;
  [ring.style.left, ring.style.top] = shares.map((share) => `${100 * share}%`);
  return ring;
}

function clicked(view, geometry, shares) {
  const click = { view, origin: geometry.origin, ray: rayAt(geometry, shares) };
  if (!click.ray) return say("The lens model does not reach this far. Use another view.");
  if (!first || first.view === view) {
    first?.ring.remove();
    first = { ...click, ring: mark(view, shares) };
    return say("Now click the same corner in another view.");
  }
  const { at, miss, problem } = cross(first, click);
  if (problem) return say(problem);
  const row = byId("points").insertRow(), input = document.createElement("input");
  for (const text of [points.length + 1, ...at.map(fixed), `${Math.round(miss * 1000)} mm`]) row.insertCell().textContent = text;
  row.insertCell().append(input);
  input.placeholder = "only for a robot";
  input.oninput = showPairs;
  points.push({ at, input, parts: [row, first.ring, mark(view, shares)] });
  first = null;
  say("");
}

function showPairs() {
  const lines = points.filter(({ input }) => input.value.trim())
    .map(({ at, input }) => [...input.value.trim().split(/[\s,;]+/), ...at.map(fixed)].join(","));
  byId("pairs").textContent = [byId("pairs").dataset.columns, ...lines].join("\n");
}

function undo() {
  if (first) first.ring.remove();
  else points.pop()?.parts.forEach((part) => part.remove());
  first = null;
  say("");
  showPairs();
}

function addBox() {
  if (points.length < 3) return say("A box needs three corners of its top.");
  const [start, next] = points.map(({ at }) => at), yaw = Math.atan2(next[1] - start[1], next[0] - start[0]);
  const axes = [[Math.cos(yaw), Math.sin(yaw), 0], [-Math.sin(yaw), Math.cos(yaw), 0], [0, 0, 1]];
  const foot = [start[0], start[1], 0], spans = axes.map((axis) => points.map(({ at }) => dot(plus(at, foot, -1), axis)));
  const low = [Math.min(...spans[0]), Math.min(...spans[1]), 0], high = spans.map((span) => Math.max(...span));
  if (Math.min(...plus(high, low, -1)) < MIN_SIDE_M) return say("These corners span no box. Click three of its top.");
  boxes.push(`    { box_m = [${list(low)}, ${list(high)}], position_m = ${list(foot)}, rpy_deg = ${list([0, 0, yaw * 180 / Math.PI])} },`);
  byId("boxes").textContent = ["obstacles = [", ...boxes, "]"].join("\n");
  while (points.length) undo();
  say("Added. Copy the boxes into room.toml, above its first table.");
}

for (const view of document.querySelectorAll(".view")) {
  const geometry = JSON.parse(view.dataset.geometry), loupe = byId("loupe").style;
  const sharesOf = (event) => {
    const { left, top, width, height } = view.getBoundingClientRect();
    return [(event.clientX - left) / width, (event.clientY - top) / height];
  };
  // A pointer event keeps the fractions of a pixel that a click drops.
  view.onpointerup = (event) => event.button === 0 && clicked(view, geometry, sharesOf(event));
  view.onpointerenter = () => { loupe.display = "block"; loupe.backgroundImage = `url(${view.firstChild.src})`; };
  view.onpointerleave = () => { loupe.display = "none"; };
  view.onpointermove = (event) => {
    const size = [view.clientWidth * ZOOM, view.clientHeight * ZOOM];
    [loupe.left, loupe.top] = [`${event.clientX + 20}px`, `${event.clientY + 20}px`];
    loupe.backgroundSize = `${size[0]}px ${size[1]}px`;
    loupe.backgroundPosition = sharesOf(event).map((share, i) => `${LOUPE_PX / 2 - share * size[i]}px`).join(" ");
  };
}
byId("undo").onclick = undo;
byId("box").onclick = addBox;
showPairs();
