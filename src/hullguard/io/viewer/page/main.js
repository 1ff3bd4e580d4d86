// Asks for the state again and again, and hands it to the parts of the page.

import { byId } from "./dom.js";
import { Link } from "./link.js";
import { Player } from "./player.js";
import { showPlots, WINDOW_S } from "./plots.js";
import { showReport } from "./report.js";
import { Stage } from "./stage.js";
import { Views } from "./views.js";

const LIVE_PERIOD_MS = 100, PLAYER_PERIOD_MS = 40, RETRY_MS = 500, MAX_DRAWING_MS = 2000;
const rest = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let room = null, report = null, liveMarks = [], sceneNumber = -1, drawing = null;
const refresh = () => showReport(room, report, link.status);
const link = new Link(refresh);
refresh();
while (!(room = await link.get("room"))) await rest(RETRY_MS);
document.title = `${room.name} · Hullguard`;
byId("room-name").textContent = room.name;
byId("distance").closest("section").hidden = !room.robots.length;
const stage = new Stage(room), views = new Views(room), player = room.live ? null : new Player();

function plot(state) {
  if (player) {
    player.take(state);
    showPlots(room, player.marks, player.markOf(state.number).at_s);
    return;
  }
  liveMarks = liveMarks.filter((mark) => mark.at_s > report.time_s - WINDOW_S && mark.at_s < report.time_s);
  liveMarks.push({ ...report, at_s: report.time_s });
  showPlots(room, liveMarks, report.time_s);
}

// If this loop ever dies, nothing confirms the link, and the page turns stale by itself.
for (;;) {
  const askedAt = performance.now();
  const answer = document.hidden ? null : await link.get(`state?${new URLSearchParams({ scene: sceneNumber, ...player?.question() })}`);
  if (!answer) {
    await rest(RETRY_MS);
    continue;
  }
  const { state, scene } = answer;
  if (state.run !== room.run) {
    location.reload();
    break;
  }
  report = state.report;
  link.confirm(askedAt, state);
  refresh();
  if (report) {
    views.showFaults(report.faults);
    plot(state);
  }
  if (scene && !drawing) {
    sceneNumber = state.number;
    const shown = Promise.all([stage.show(scene, report.faults), views.show(scene.views)]);
    drawing = { since: askedAt, done: shown.then(() => { drawing = null; }) };
  }
  // Slow drawing skips scenes and does not hold up the verdict. Drawing that hangs or fails makes the page stale.
  if (drawing && performance.now() - drawing.since > MAX_DRAWING_MS) await drawing.done;
  await rest(askedAt + (player ? PLAYER_PERIOD_MS : LIVE_PERIOD_MS) - performance.now());
}
