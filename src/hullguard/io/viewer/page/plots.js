// Distance and latency over time. A mark is {at_s, verdicts, latency_s}.

import { byId, fitToScreen, themeColour } from "./dom.js";

export const WINDOW_S = 30;
const LEFT = 34, BOTTOM = 18, TOP = 6;

export function showPlots(room, marks, now_s) {
  const end_s = room.live ? now_s : Math.min(Math.max(now_s + WINDOW_S / 2, marks[0].at_s + WINDOW_S), marks.at(-1).at_s);
  const start_s = room.live ? end_s - WINDOW_S : Math.max(end_s - WINDOW_S, marks[0].at_s);
  const span = { start_s, end_s: Math.max(end_s, start_s + 1), now_s, live: room.live };
  const shown = marks.filter((mark) => mark.at_s >= start_s && mark.at_s <= end_s);
  plot(byId("distance"), shown, span, room.robots.map((robot) => (
    { value: (mark) => mark.verdicts[robot].distance_m, tone: (mark) => mark.verdicts[robot].action }
  )));
  plot(byId("latency"), shown, span, [{ value: (mark) => mark.latency_s && mark.latency_s * 1000, tone: () => "accent" }]);
}

function roundUp(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 3, 4, 6, 10].find((step) => step * decade >= value) * decade;
}

function plot(canvas, marks, { start_s, end_s, now_s, live }, lines) {
  fitToScreen(canvas);
  const pen = canvas.getContext("2d"), width = canvas.clientWidth - 2, floor = canvas.clientHeight - BOTTOM;
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  const scaled = live ? marks : marks.filter((mark) => mark.number > 0); // the first map includes start-up
  const most = roundUp(Math.max(1, ...lines.flatMap((line) => scaled.map(line.value))));
  const x = (at_s) => LEFT + ((at_s - start_s) / (end_s - start_s)) * (width - LEFT);
  const y = (value) => floor - (value / most) * (floor - TOP);
  const stroke = (tone, path) => { pen.strokeStyle = themeColour(tone); pen.stroke(path); };
  Object.assign(pen, { font: "11px system-ui, sans-serif", fillStyle: themeColour("muted"), textAlign: "right" });
  for (const value of [0, most / 2, most]) {
    pen.fillText(value, LEFT - 6, y(value) + 4);
    stroke("line", new Path2D(`M${LEFT} ${y(value)}H${width}`));
  }
  pen.fillText(live ? "now" : `${end_s.toFixed(1)} s`, width, floor + 15);
  pen.textAlign = "left";
  pen.fillText(live ? `${WINDOW_S} s ago` : `${start_s.toFixed(1)} s`, LEFT, floor + 15);
  if (!live) stroke("text", new Path2D(`M${x(now_s)} ${TOP}V${floor}`));
  Object.assign(pen, { lineWidth: 1.8, lineJoin: "round" });
  for (const { value, tone } of lines) {
    const paths = {};
    let penAt = null; // the tone of the path that ends at the previous mark
    marks.forEach((mark, n) => {
      const before = marks[n - 1];
      if (!before || value(before) === null || value(mark) === null || mark.at_s - before.at_s > 1.5) {
        penAt = null;
        return;
      }
      const path = (paths[tone(mark)] ??= new Path2D());
      if (penAt !== tone(mark)) path.moveTo(x(before.at_s), y(value(before)));
      path.lineTo(x(mark.at_s), y(value(mark)));
      penAt = tone(mark);
    });
    for (const [name, path] of Object.entries(paths)) stroke(name, path);
  }
}
