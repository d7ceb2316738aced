// The state of one element: its document, and the runs that follow it. Every view is drawn from here.

import type { DeviceInfo, Edit, Engine, Options, Report, Sweep } from "../engine/index.ts";
import {
  continues,
  type Doc,
  type Gesture,
  newDoc,
  type Pattern,
  patternOf,
  type Revision,
  redo,
  revise,
  samePattern,
  undo,
} from "./document.ts";
import { type Attachment, attachment, headersOf, withFiles } from "./files.ts";
import { diagnosticsOf, Run } from "./run.ts";
import { applyEdits, asEdited } from "./text.ts";

export { applyEdits };

/** What a share link holds. */
export interface Shared extends Revision {
  view?: View | undefined;
  /** The version of the model that its sender had. */
  model?: string | undefined;
}

/** What the reader is looking at. */
export interface View {
  tab?: string | undefined;
  /** The file that the editor shows in place of the pattern. */
  file?: string | undefined;
  /** The charts are narrowed to this launch, counted from 0, or this buffer. */
  launch?: number | undefined;
  buffer?: string | undefined;
  /** Absent while the suggested sweep will do. */
  sweep?: Sweep | undefined;
}

export interface Listener {
  changed(): void;
  /** The document changed: by an edit, or because another was opened in its place. */
  edited(opened: boolean): void;
  finished(report: Report): void;
}

const COLOURS = 7;

function withEditedText(doc: Doc): Doc {
  const clean = <T extends Pattern>(pattern: T): T => ({ ...pattern, source: asEdited(pattern.source) });
  const { baseline } = doc.now;
  return { ...doc, now: { ...clean(doc.now), baseline: baseline && clean(baseline) } };
}

/** A word on what does not come along when the reader goes from one document to another. */
function leftBehind(from: Revision, to: Revision): string | undefined {
  const compares = ({ baseline, profile }: Revision): boolean => Boolean(baseline ?? profile);
  const parts = [
    compares(from) && !compares(to) && "baseline",
    from.deviceFile !== undefined && to.deviceFile === undefined && "device file",
  ].filter(Boolean);
  return parts.length > 0 ? `The ${parts.join(" and the ")} stayed with the pattern that you left.` : undefined;
}

/** The texts that both have, and that differ: the files by their names, after the pattern, which has none. */
function rewritten(from: Pattern, to: Pattern): (string | undefined)[] {
  const differs = ({ name, contents }: Attachment): boolean =>
    typeof contents === "string" && Boolean(from.files?.some((old) => old.name === name && old.contents !== contents));
  const names = (to.files ?? []).filter(differs).map(({ name }) => name);
  return from.source === to.source ? names : [undefined, ...names];
}

export class Session {
  readonly engine: Engine;
  doc: Doc;
  /** How many documents have been opened in place of the first. */
  opened = 0;
  /** The run of the text as it is now. */
  run: Run;
  baseline: Run | undefined;
  /** The last settled run before this change, or before the gesture that it belongs to. */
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

  constructor(engine: Engine, { view, model: _, ...revision }: Shared, listener: Listener) {
    this.engine = engine;
    this.#listener = listener;
    this.doc = withEditedText(newDoc(revision));
    this.run = this.#runOf(this.doc.now);
    this.view = view ?? {};
    this.#followDoc();
  }

  get source(): string {
    return this.doc.now.source;
  }

  /** The file on show, if it is not the pattern. */
  get file(): Attachment | undefined {
    return this.doc.now.files?.find(({ name, contents }) => name === this.view.file && typeof contents === "string");
  }

  /** The text on show: the pattern's, or a file's. */
  get text(): string {
    return (this.file?.contents as string | undefined) ?? this.source;
  }

  /** The run that the charts show: the last good one, until the current one has something. */
  get shown(): Run | undefined {
    return this.run.report ? this.run : this.#lastGood;
  }

  get stale(): boolean {
    return this.shown !== undefined && this.shown !== this.run && this.run.phase !== "running";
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

  get shared(): Shared {
    return { ...this.doc.now, view: this.view, model: this.engine.model() };
  }

  /** A buffer's colour, which is the same in every view. */
  colour(buffer: string): string {
    const places = [this.run, this.shown, this.baseline].map((run) =>
      run ? run.outline.buffers.findIndex(({ name }) => name === buffer) : -1,
    );
    const place = places.find((index) => index >= 0);
    return place === undefined ? "var(--other)" : `var(--buffer-${place % COLOURS})`;
  }

  change(parts: Partial<Revision>, gesture?: Gesture): void {
    const next = { ...this.doc.now, ...parts };
    this.#moveTo(revise(this.doc, { ...next, source: asEdited(next.source) }, gesture), continues(this.doc, gesture));
  }

  /** Replaces the text on show. */
  write(text: string, gesture?: Gesture): void {
    const { file } = this;
    this.change(
      file ? { files: withFiles(this.doc.now.files, [attachment(file.name, text)]) } : { source: text },
      gesture,
    );
  }

  undo(): void {
    this.#retrace(undo(this.doc));
  }

  redo(): void {
    this.#retrace(redo(this.doc));
  }

  /** Starts afresh on another pattern, with nothing to undo. */
  open({ view, model: _, ...revision }: Shared): void {
    this.openDoc(newDoc(revision), view);
  }

  openDoc(doc: Doc, view: View = {}): void {
    this.notice = leftBehind(this.doc.now, doc.now);
    this.doc = withEditedText(doc);
    this.opened++;
    this.view = view;
    this.#lastGood = this.earlier = this.access = undefined;
    this.#followDoc(this.#runOf(this.doc.now));
    this.#listener.edited(true);
  }

  /** Lets a control edit the text. */
  edit(edits: (source: string, headers: Options["files"]) => Edit[]): void {
    try {
      this.change({ source: applyEdits(this.source, edits(this.source, headersOf(this.doc.now.files))) });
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
    this.change({ baseline: this.run.pattern, profile: undefined });
  }

  unpin(): void {
    this.change({ baseline: undefined, profile: undefined });
  }

  stop(): void {
    for (const run of [this.run, this.baseline]) run?.halt("stopped");
    this.changed();
  }

  /** Starts again whatever was stopped or has crashed. */
  restart(): void {
    for (const run of [this.run, this.baseline]) {
      if (run?.phase === "stopped" || (run?.phase === "failed" && run.crashed)) void run.start(this.#explain);
    }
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

  /** Turns to a text that the step changes, so that no typing is taken back out of sight. */
  #retrace(doc: Doc): void {
    const changed = rewritten(this.doc.now, doc.now);
    if (changed.length > 0 && !changed.includes(this.file?.name)) this.view = { ...this.view, file: changed[0] };
    this.#moveTo(doc);
  }

  #moveTo(doc: Doc, midGesture = false): void {
    if (doc === this.doc) return;
    if (!samePattern(doc.now, this.run.pattern)) {
      this.#lastGood = this.shown;
      if (!midGesture && this.run.report && this.run.settled) this.earlier = this.run;
    }
    this.doc = doc;
    this.notice = undefined;
    this.#followDoc();
    this.#listener.edited(false);
  }

  /** Keeps the runs that the document still needs, starts those that it lacks, and stops the rest. */
  #followDoc(current = this.run): void {
    const { now } = this.doc;
    const before = [this.run, this.baseline];
    const run = samePattern(current.pattern, now) ? current : this.#runOf(now);
    if (run !== this.run) this.#cancelTasks();
    this.run = run;
    const pinned = [this.baseline, run].find((other) => other && samePattern(other.pattern, now.baseline));
    this.baseline = now.baseline && (pinned ?? this.#runOf(now.baseline));
    for (const old of before) if (old !== this.run && old !== this.baseline) old?.halt("stopped");
    // Half a baseline is nothing to compare with.
    this.baseline?.wake();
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
    const run: Run = new Run(this.engine, patternOf(pattern), (finished) => {
      this.changed();
      if (finished && run === this.run) this.#listener.finished(finished);
    });
    return run;
  }
}
