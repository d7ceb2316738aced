// Advances one run in short slices, so that its thread can hear a cancellation and share its time with other runs.

import type { Run } from "../../pkg/warmline.js";
import type { Report } from "./types.ts";

const STEP_BUDGET = 20_000;
const SLICE_MS = 12;
const FIRST_PARTIAL_MS = 20;
const PARTIAL_MS = 100;

export interface Watch {
  signal?: AbortSignal;
  /** Receives estimates of the result while the run goes on. `sampled` marks a finished estimate that stands in. */
  onPartial?: (report: Report, sampled?: boolean) => void;
}

/** `pause` lets the thread's other tasks run. */
export async function drive(
  start: () => Run,
  { signal, onPartial }: Watch,
  pause: () => Promise<unknown>,
): Promise<Report> {
  // A run that waited its turn may have been cancelled meanwhile.
  await pause();
  signal?.throwIfAborted();
  let partialDue = performance.now() + FIRST_PARTIAL_MS;
  const run = start();
  try {
    for (;;) {
      const sliceEnd = performance.now() + SLICE_MS;
      do {
        if (run.step(STEP_BUDGET)) return run.report();
      } while (performance.now() < sliceEnd);
      if (onPartial && performance.now() >= partialDue) {
        onPartial(run.report());
        partialDue = performance.now() + PARTIAL_MS;
      }
      await pause();
      signal?.throwIfAborted();
    }
  } finally {
    run.free();
  }
}
