// One pattern on its way through the model. An edit makes a new `Run`; none is ever given other text.

import { PatternError } from "../engine/errors.ts";
import type { Engine } from "../engine/index.ts";
import type { DeviceInfo, Diagnostic, Options, Outline, Report } from "../engine/types.ts";
import type { Pattern } from "./document.ts";
import { contentsOf, headersOf } from "./files.ts";

/** A paused run starts again by itself when it comes back on screen. A stopped one waits to be asked. */
export type Phase = "paused" | "running" | "stopped" | "done" | "failed";

const NO_OUTLINE: Outline = { device: null, dialect: null, buffers: [], constants: [], settings: [] };

/** Any failure in the one shape that the page shows. */
export function diagnosticsOf(error: unknown): Diagnostic[] {
  if (error instanceof PatternError) return error.diagnostics;
  const message = error instanceof Error ? error.message : String(error);
  return [{ severity: "error", message, span: null, file: null, line: 0, column: 0, help: null, fix: null }];
}

/** The result of a question to the model, or nothing where the pattern's faults leave it without an answer. */
export function attempt<T>(ask: () => T): T | undefined {
  try {
    return ask();
  } catch {
    return undefined;
  }
}

/** Empty where the model fails: whatever goes wrong, the text has to be taken in, so that it is kept. */
export function outlineOf(engine: Engine, pattern: Pattern): Outline {
  return attempt(() => engine.outline(pattern.source, headersOf(pattern.files))) ?? NO_OUTLINE;
}

export class Run {
  readonly pattern: Pattern;
  readonly job: { source: string; options: Partial<Options> };
  readonly outline: Outline;
  readonly device: DeviceInfo | undefined;
  phase: Phase = "paused";
  report: Report | undefined;
  /** The report is a finished estimate, which stands in while the exact run goes on. */
  sampled = false;

  diagnostics: Diagnostic[] = [];
  /** The fault is the simulator's and not the pattern's, so trying again may help. */
  crashed = false;

  readonly #engine: Engine;
  readonly #notify: (finished?: Report) => void;
  #control = new AbortController();
  #explains = false;

  constructor(engine: Engine, pattern: Pattern, notify: (finished?: Report) => void) {
    this.#engine = engine;
    this.#notify = notify;
    this.pattern = pattern;
    const { source, deviceFile: device_file = null, files } = pattern;
    this.job = { source, options: { device_file, files: contentsOf(files) } };
    this.outline = outlineOf(engine, pattern);
    this.device = attempt(() => engine.deviceInfo({ source, options: { device_file } }));
  }

  get exact(): boolean {
    return this.report?.progress === 1;
  }

  /** Its figures are firm enough to compare with another run's. */
  get settled(): boolean {
    return this.sampled || this.exact;
  }

  /** Starts the run if it is paused, or again if it lacks an explanation that is now wanted. */
  resume(explain: boolean): void {
    const lacking = explain && !this.#explains && (this.phase === "running" || this.phase === "done");
    if (this.phase === "paused" || lacking) void this.start(explain);
  }

  async start(explain: boolean): Promise<void> {
    this.#control.abort();
    this.#control = new AbortController();
    const { signal } = this.#control;

    this.#explains = explain;
    this.phase = "running";
    this.crashed = this.sampled = false;
    try {
      const onPartial = (report: Report, sampled = false): void => this.#progress(report, sampled);
      this.report = await this.#engine.run(this.job.source, { ...this.job.options, explain }, { signal, onPartial });
      this.phase = "done";

      this.sampled = false;
      this.diagnostics = this.report.diagnostics;
    } catch (error) {
      if (signal.aborted) return;
      this.phase = "failed";
      this.report = undefined;
      this.crashed = !(error instanceof PatternError);
      this.diagnostics = diagnosticsOf(error);
    }
    this.#notify(this.report);
  }

  /** Lets a stopped run start again at the next `resume`. */
  wake(): void {
    if (this.phase === "stopped") this.phase = "paused";
  }

  halt(phase: "paused" | "stopped"): void {
    if (this.phase !== "running") return;
    this.#control.abort();
    this.phase = phase;
  }

  #progress(report: Report, sampled: boolean): void {
    // A second pass, for the explanation, leaves the exact figures on show.
    if (this.exact) return;
    const estimateArrived = sampled && !this.sampled;
    this.report = report;
    this.sampled ||= sampled;

    this.diagnostics = report.diagnostics;
    this.#notify(estimateArrived ? report : undefined);
  }
}
