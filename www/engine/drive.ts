// Advances one run in short slices, so that its thread can hear a cancellation and share its time with other runs.

import { Run, type Task } from "../../pkg/warmline.js";
import { EngineError } from "./errors.ts";
import { guard } from "./guard.ts";
import type { Report } from "./types.ts";

export type { Task };

const SLICE_MS = 12;
const FIRST_PARTIAL_MS = 20;
const PARTIAL_MS = 100;

export interface Watch {
  signal?: AbortSignal;
  /** Receives the counts so far while the run goes on. `sampled` marks a finished estimate that stands in. */
  onPartial?: (report: Report, sampled?: boolean) => void;
}

/** `pause` lets the thread's other tasks run. */
export async function drive(
  { source, options }: Task,
  { signal, onPartial }: Watch,
  pause: () => Promise<unknown>,
): Promise<Report> {
  // A run that waited its turn may have been cancelled meanwhile.
  await pause();
  signal?.throwIfAborted();
  let partialDue = performance.now() + FIRST_PARTIAL_MS;
  const run = guard(() => new Run(source, options));
  const report = (): Report => guard(() => run.report());
  let crashed = false;
  try {
    while (!guard(() => run.advance(SLICE_MS))) {
      if (onPartial && performance.now() >= partialDue) {
        onPartial(report());
        partialDue = performance.now() + PARTIAL_MS;
      }
      await pause();
      signal?.throwIfAborted();
    }
    return report();
  } catch (error) {
    crashed = error instanceof EngineError;
    throw error;
  } finally {
    // A crashed run's memory went with its instance.
    if (!crashed) run.free();
  }
}
