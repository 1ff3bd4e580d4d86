// Asks the server, and decides whether what the page shows may still be believed.

const MAX_AGE_MS = 1000;
const GIVE_UP_MS = 4000;

export class Link {
  #believedUntil = -Infinity;
  #failed = false;
  #heard = false;
  #timer;

  constructor(onChange) {
    this.onChange = onChange;
    document.addEventListener("visibilitychange", onChange); // a hidden tab's timers are held back
  }

  get status() {
    if (this.#failed) return "disconnected";
    if (!this.#heard) return "waiting";
    return performance.now() < this.#believedUntil ? "current" : "stale";
  }

  // Null if there is no answer.
  async get(path) {
    try {
      const response = await fetch(path, { signal: AbortSignal.timeout(GIVE_UP_MS) });
      if (!response.ok) throw new Error(response.statusText);
      return await response.json();
    } catch {
      this.#failed = true;
      this.onChange();
      return null;
    }
  }

  // Age counts from the question and not from the answer, so a slow network can't make a verdict look young.
  confirm(askedAt, state) {
    this.#failed = false;
    this.#heard = Boolean(state.report);
    this.#believedUntil = askedAt - (state.age_s ?? 0) * 1000 + MAX_AGE_MS;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.onChange, this.#believedUntil - performance.now() + 2);
  }
}
