// Work that a panel does in the background: it follows the text, and can be stopped.

import type { Diagnostic } from "../engine/index.ts";
import { diagnosticsOf, type Run } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { button } from "../ui/parts.ts";

/** Typing and dragging settle before dozens of runs start. */
const SETTLE_MS = 250;

export type Work = (job: Run["job"], signal: AbortSignal) => Promise<void>;

export class Task {
  progress = { finished: 0, total: 0 };
  failure: Diagnostic[] = [];
  state: "running" | "stopped" | "done" = "done";
  readonly #session: Session;
  #control = new AbortController();
  #inputs: unknown[] = [];

  constructor(session: Session) {
    this.#session = session;
  }

  /** Starts `work` unless it has been started for this text and these `inputs`. Call it on each redraw. */
  follow(inputs: unknown[], work: Work): void {
    const { run, signal, active } = this.#session;
    const all = [run, run.exact, ...inputs];
    const interrupted = this.state === "running" && this.#control.signal.aborted;
    if (!interrupted && all.every((input, index) => input === this.#inputs[index])) return;
    // A pattern is worth many runs only once one of them has worked.
    if (!active || !run.report || !(run.settled || run.phase === "stopped")) return;
    this.#inputs = all;
    this.#control.abort();
    const control = new AbortController();
    this.#control = control;
    signal.addEventListener("abort", () => control.abort(), { signal: control.signal });
    // Estimates stand in until one exact run has shown that it ends.
    const job = { ...run.job, options: { ...run.job.options, estimate: !run.exact } };
    void this.#run(() => work(job, control.signal), control.signal);
  }

  /** The progress and a stop button, or the way to start again. */
  controls(label: string): Child {
    const act = (change: () => void) => (): void => {
      change();
      this.#session.changed();
    };
    const stop = act(() => {
      this.state = "stopped";
      this.#control.abort();
    });
    const again = act(() => {
      this.#inputs = [];
    });
    const { finished, total } = this.progress;
    if (this.state === "stopped") return button("Run again", again);
    return (
      this.state === "running" &&
      this.#session.run.phase !== "failed" &&
      h(
        "span.running",
        {},
        h("progress", { max: total || 1, value: finished, "aria-label": label }),
        total > 0 && h("span.muted", {}, `${finished} of ${total} runs`),
        button("Stop", stop, { "aria-label": `Stop: ${label}` }),
      )
    );
  }

  async #run(work: () => Promise<void>, signal: AbortSignal): Promise<void> {
    this.state = "running";
    this.progress = { finished: 0, total: 0 };
    this.failure = [];
    try {
      await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
      signal.throwIfAborted();
      await work();
    } catch (error) {
      if (signal.aborted) return;
      this.failure = diagnosticsOf(error);
    }
    this.state = "done";
    this.#session.changed();
  }
}
