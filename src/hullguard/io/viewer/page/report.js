// The verdicts, faults and people, in words.

import { byId, cssColour, element, fill, metres, objectName, personColour, personName } from "./dom.js";

const DOUBTS = {
  waiting: ["Waiting", "Hullguard has not made a map yet."],
  stale: ["Stale", "Nothing new for over a second. Don't rely on this view."],
  disconnected: ["Disconnected", "Hullguard does not answer. Don't rely on this view."],
};

export function showReport(room, report, status) {
  document.body.dataset.link = status;
  if (status !== "current") {
    const [word, reason] = DOUBTS[status];
    byId("mode").textContent = word;
    fill(byId("verdicts"), [card("unknown", "No verdict", word, reason)]);
    return;
  }
  byId("mode").textContent = room.live ? "Live" : "Recording, not live";
  byId("clock").textContent = clock(report.time_s);
  byId("latency-now").textContent = report.latency_s === null ? "not measured" : `${Math.round(report.latency_s * 1000)} ms`;
  const verdicts = Object.entries(report.verdicts).map(([robot, verdict]) =>
    card(verdict.action, room.live ? robot : `${robot}, in the recording`, verdict.action, verdict.reason, ...details(verdict)));
  const count = report.persons.length, things = report.objects.length;
  const heads = [things ? "Something there" : "Nobody", "1 person"][count] ?? `${count} people`;
  fill(byId("verdicts"), verdicts.length ? verdicts : [card("", "No verdict", heads, "This room has no robot.")]);
  list("faults", report.faults.map(faultRow));
  const zones = Object.entries(report.zones).map(([name, taken]) => row("", name, taken ? "may be occupied" : "clear"));
  const objects = report.objects.map((object) => row("", objectName(object), `${place(object)} · ${object.kind === "possible_person" ? "may be a person" : object.kind}`));
  list("persons", [...report.persons.map((person) => personRow(room, person)), ...objects, ...zones], "Nobody");
}

function clock(time_s) {
  const isDate = time_s > 1e9; // live rooms, and their recordings, count from 1970
  return isDate ? new Date(time_s * 1000).toLocaleString() : `${time_s.toFixed(1)} s`;
}

function card(tone, title, word, reason, ...notes) {
  const small = (text) => element("small", "", text);
  return element("div", `verdict ${tone}`, small(title), element("strong", "", word), element("p", "reason", reason), ...notes.map(small));
}

function details({ action, speed_scale, distance_m, separation_m, link }) {
  const unmeasured = distance_m === null ? "Nothing to keep out of" : "Distance unknown";
  const gap = link && distance_m !== null ? `${metres(distance_m)} between ${link} and keep-out` : unmeasured;
  const tooNear = action !== "run" && separation_m !== null && distance_m !== null && distance_m < separation_m;
  return [`${Math.floor(speed_scale * 100)}% speed${tooNear ? ` · full speed needs ${separation_m.toFixed(2)} m` : ""}`, gap];
}

const row = (tone, head, note) => element("li", tone, element("b", "", head), element("span", "", note));
const list = (id, rows, none = "None") => fill(byId(id), rows.length ? rows : [element("li", "", none)]);

function faultRow({ camera, robot, kind, stops, advice }) {
  return row(stops ? "stops" : "blinds", `${camera ?? robot ?? "room"}: ${kind.replaceAll("_", " ")}`, advice);
}

function place({ centre_m }) {
  const [x, y] = centre_m.map((value) => value.toFixed(1).replace("-0.0", "0.0"));
  return `at ${x}, ${y} m`;
}

function personRow(room, person) {
  const made = row("", personName(person), `${place(person)} · ${Math.hypot(...person.velocity_m_per_s).toFixed(1)} m/s`);
  made.firstChild.style.color = cssColour(personColour(room, person.id));
  return made;
}
