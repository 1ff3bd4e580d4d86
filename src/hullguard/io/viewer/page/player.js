// Plays, pauses and scrubs a recording. Each page has its own position; the server has none.

import { byId, themeColour } from "./dom.js";

export class Player {
  marks = [];
  #playing = true;
  #ended = false;
  #at_s = 0;
  #tickedAt = performance.now();

  constructor() {
    byId("player").hidden = false;
    byId("play").onclick = () => this.#toggle();
    byId("position").oninput = ({ target }) => {
      this.#playing = false;
      this.#at_s = this.markOf(Number(target.value))?.at_s ?? 0;
    };
    addEventListener("keydown", (event) => {
      if (event.key !== " " || event.target.matches("button, [type=checkbox]")) return;
      event.preventDefault();
      this.#toggle();
    });
  }

  markOf(number) {
    return this.marks[number - this.marks[0]?.number];
  }

  // Moves on by the time that has passed, and says what to ask the server for.
  question() {
    const now = performance.now(), last = this.marks.at(-1), passed_s = (now - this.#tickedAt) / 1000;
    this.#tickedAt = now;
    if (!last) return {};
    if (this.#playing) this.#at_s = Math.min(Math.max(this.#at_s + passed_s, this.marks[0].at_s), last.at_s);
    if (this.#ended && this.#at_s === last.at_s) this.#playing = false;
    const wanted = (this.marks.findLast((mark) => mark.at_s <= this.#at_s) ?? this.marks[0]).number;
    byId("play").textContent = this.#playing ? "Pause" : "Play";
    Object.assign(byId("position"), { min: this.marks[0].number, max: last.number, value: wanted });
    return { wanted, marks: last.number + 1 };
  }

  take({ marks, first, ended, number }) {
    this.marks = [...this.marks.filter((mark) => mark.number >= first), ...marks];
    this.#ended = ended;
    const [now, end] = [this.markOf(number), this.marks.at(-1)].map((mark) => mark.at_s.toFixed(1));
    byId("elapsed").textContent = `${now} / ${end} s${ended ? "" : " so far"}`;
    if (marks.length) this.#paintActions();
  }

  #toggle() {
    if (!this.#playing && this.#ended && this.#at_s === this.marks.at(-1).at_s) this.#at_s = 0;
    this.#playing = !this.#playing;
  }

  #paintActions() {
    const pen = Object.assign(byId("actions"), { width: Math.min(this.marks.length, 4096), height: 1 }).getContext("2d");
    // The strictest comes last, so that it shows where several maps share a pixel.
    for (const action of ["run", "slow", "stop"]) {
      pen.fillStyle = themeColour(action);
      this.marks.forEach((mark, n) => {
        if (!Object.values(mark.verdicts).some((verdict) => verdict.action === action)) return;
        pen.fillRect(Math.floor((n * pen.canvas.width) / this.marks.length), 0, 1, 1);
      });
    }
  }
}
