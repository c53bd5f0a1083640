// The recent past on the server's wall clock, so that it runs on through a restart. Times are Unix seconds.

const SECONDS_KEPT = 301;
const EARLIER_INCIDENTS_KEPT = 100;

export class Timeline {
  /** The charts' points, oldest first. Each has its `time`, and the `run` that it belongs to. */
  seconds = [];
  /** Each has `from`, `to` and a `kind`: stall, shedding or restart. They are in the order of their ends. */
  incidents = [];
  /** When the latest answer was given, and when the run that gave it began. */
  now = 0;
  start = 0;
  #run = null;
  #lastSecond = 0;
  #ofEarlierRuns = [];

  get nextPath() {
    return `dashboard/live/${this.#lastSecond}`;
  }

  /** Takes the answer to `nextPath`. */
  add({ room, history, unix_ms, silence_s }) {
    const isNewRun = room.boot_id !== this.#run;
    if (isNewRun) this.#beginRun(room.boot_id, unix_ms / 1000 - silence_s - room.uptime_s);
    this.now = this.start + room.uptime_s + silence_s;
    // An answer that was cut off at the last run's second may lack this run's first ones, so they are asked for again.
    const seconds = isNewRun && this.#lastSecond > 0 ? [] : history.seconds;
    this.#lastSecond = seconds.at(-1)?.at_s ?? (isNewRun ? 0 : this.#lastSecond);
    const points = seconds.map((second) => ({ ...second, time: this.start + second.at_s, run: this.#run }));
    this.seconds = [...this.seconds, ...points].slice(-SECONDS_KEPT);

    const dated = (kind) => (incident) => ({ ...incident, kind, from: this.start + incident.from_s, to: this.start + incident.to_s });
    const ofThisRun = [...history.stalls.map(dated("stall")), ...history.shedding.map(dated("shedding"))];
    this.incidents = [...this.#ofEarlierRuns, ...ofThisRun.sort((a, b) => a.to - b.to)];
  }

  #beginRun(run, start) {
    if (this.#run) {
      this.seconds = this.seconds.filter(({ time }) => time < start);
      this.#ofEarlierRuns = [...this.incidents, { kind: "restart", from: start, to: start }].slice(-EARLIER_INCIDENTS_KEPT);
    }
    [this.#run, this.start] = [run, start];
  }
}
