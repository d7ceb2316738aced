// The state of one element. The text is the only input: controls edit it, and every view is drawn from here.

import type { DeviceInfo, Edit, Engine, Report, Sweep } from "../engine/index.ts";
import { diagnosticsOf, type Pattern, Run, samePattern } from "./run.ts";

/** What a share link holds. */
export interface Snapshot extends Pattern {
  baseline?: Pattern | undefined;
  view?: View | undefined;
}

/** What the reader is looking at. */
export interface View {
  tab?: string | undefined;
  /** The charts are narrowed to this launch, counted from 0, or this buffer. */
  launch?: number | undefined;
  buffer?: string | undefined;
  /** Absent while the suggested sweep will do. */
  sweep?: Sweep | undefined;
}

export interface Listener {
  changed(): void;
  /** The text changed: by an edit, or because another pattern was opened in its place. */
  edited(opened: boolean): void;
  finished(report: Report): void;
}

const COLOURS = 7;

export function applyEdits(source: string, edits: Edit[]): string {
  const lastFirst = edits.toSorted((a, b) => a.span.start - b.span.start).reverse();
  return lastFirst.reduce(
    (text, edit) => text.slice(0, edit.span.start) + edit.text + text.slice(edit.span.end),
    source,
  );
}

/** The editor keeps no carriage returns or byte-order mark, and spans must count the same characters as it does. */
function asEdited({ source, deviceFile }: Pattern): Pattern {
  return { source: source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"), deviceFile };
}

export class Session {
  readonly engine: Engine;
  /** The run of the text as it is now. */
  run: Run;
  baseline: Run | undefined;
  /** The last settled run before this one. */
  earlier: Run | undefined;
  view: View;
  /** The access whose lanes are drawn, by its place among the report's. */
  access: number | undefined;
  /** The lanes were asked for, and are yet to be scrolled to. */
  seekLanes = false;
  /** A message for the reader that is not about the pattern. */
  notice: string | undefined;

  readonly #listener: Listener;
  #lastGood: Run | undefined;
  #tasks = new AbortController();
  #active = false;
  #explain = false;

  constructor(engine: Engine, snapshot: Snapshot, listener: Listener) {
    this.engine = engine;
    this.#listener = listener;
    this.run = this.#runOf(snapshot);
    this.baseline = snapshot.baseline && this.#runOf(snapshot.baseline);
    this.view = snapshot.view ?? {};
  }

  get source(): string {
    return this.run.pattern.source;
  }

  /** The run that the charts show: the last good one, until the current one has something. */
  get shown(): Run | undefined {
    return this.run.report ? this.run : this.#lastGood;
  }

  get stale(): boolean {
    return this.shown !== this.run && this.run.phase !== "running";
  }

  get device(): DeviceInfo | undefined {
    return this.run.device ?? this.shown?.device;
  }

  get active(): boolean {
    return this.#active;
  }

  /** Aborts when the text changes or the element leaves the screen. Sweeps and searches run under it. */
  get signal(): AbortSignal {
    return this.#tasks.signal;
  }

  get snapshot(): Snapshot {
    return { ...this.run.pattern, baseline: this.baseline?.pattern, view: this.view };
  }

  /** A buffer's colour, which is the same in every view. */
  colour(buffer: string): string {
    const places = [this.run, this.shown, this.baseline].map((run) =>
      run ? run.outline.buffers.findIndex(({ name }) => name === buffer) : -1,
    );
    const place = places.find((index) => index >= 0);
    return place === undefined ? "var(--other)" : `var(--buffer-${place % COLOURS})`;
  }

  change(pattern: Partial<Pattern>): void {
    const next = asEdited({ ...this.run.pattern, ...pattern });
    if (samePattern(next, this.run.pattern)) return;
    this.#lastGood = this.shown;
    if (this.run.report && this.run.settled) this.earlier = this.run;
    this.#replace(next);
    this.#listener.edited(false);
  }

  /** Starts afresh on another pattern. */
  open(snapshot: Snapshot): void {
    this.baseline?.halt("stopped");
    this.baseline = snapshot.baseline && this.#runOf(snapshot.baseline);
    this.view = snapshot.view ?? {};
    this.#lastGood = this.earlier = this.access = undefined;
    this.#replace(snapshot);
    this.#listener.edited(true);
  }

  /** Lets a control edit the text. */
  edit(edits: (source: string) => Edit[]): void {
    try {
      this.change({ source: applyEdits(this.source, edits(this.source)) });
    } catch (error) {
      this.tell(diagnosticsOf(error)[0]?.message);
    }
  }

  look(view: View): void {
    this.view = { ...this.view, ...view };
    this.changed();
  }

  selectAccess(access: number): void {
    this.access = access;
    this.seekLanes = true;
    this.look({ tab: "why" });
  }

  tell(notice: string | undefined): void {
    this.notice = notice;
    this.changed();
  }

  pin(): void {
    if (this.baseline !== this.run) this.baseline?.halt("stopped");
    this.baseline = this.run;
    this.changed();
  }

  unpin(): void {
    if (this.baseline !== this.run) this.baseline?.halt("stopped");
    this.baseline = undefined;
    this.changed();
  }

  stop(): void {
    for (const run of [this.run, this.baseline]) run?.halt("stopped");
    this.changed();
  }

  restart(): void {
    void this.run.start(this.#explain);
    if (this.baseline?.phase === "stopped") void this.baseline.start(this.#explain);
    this.changed();
  }

  /** Nothing runs while the element is inactive: off screen, or removed. */
  setActive(active: boolean): void {
    this.#active = active;
    if (active) this.#resume();
    else {
      for (const run of [this.run, this.baseline]) run?.halt("paused");
      this.#cancelTasks();
    }
  }

  /** Explanations slow a run, so they are recorded only while they are on show. */
  setExplain(explain: boolean): void {
    if (explain === this.#explain) return;
    this.#explain = explain;
    this.#resume();
  }

  changed(): void {
    this.#listener.changed();
  }

  #replace(pattern: Pattern): void {
    const run = this.#runOf(pattern);
    if (this.run !== this.baseline) this.run.halt("stopped");
    this.#cancelTasks();
    this.run = run;
    this.notice = undefined;
    this.#resume();
  }

  #resume(): void {
    if (this.#active) for (const run of [this.run, this.baseline]) run?.resume(this.#explain);
    this.changed();
  }

  #cancelTasks(): void {
    this.#tasks.abort();
    this.#tasks = new AbortController();
  }

  #runOf(pattern: Pattern): Run {
    const run: Run = new Run(this.engine, asEdited(pattern), (finished) => {
      this.changed();
      if (finished && run === this.run) this.#listener.finished(finished);
    });
    return run;
  }
}
