// Sweeps, advice and export. An embed's first chart needs none of them, so they load on demand.

import * as wasm from "../../pkg/warmline.js";
import { PatternError } from "./errors.ts";
import { guarded } from "./guard.ts";
import { loadEngine } from "./index.ts";
import type { Advice, Job, Mark, Point, Report, Series, Sweep, Tuning } from "./types.ts";

export type Tools = Awaited<ReturnType<typeof loadTools>>;

export interface Curves {
  /** Each curve's finished points, by value. A value at which the pattern fails leaves a gap. */
  series: Series[];
  marks: Mark[];
  /** Why the gaps are there. */
  failures: { value: number; error: PatternError }[];
  finished: number;
  total: number;
}

export interface Progress<T> {
  signal?: AbortSignal;
  onProgress?: (progress: T) => void;
}

export async function loadTools() {
  const engine = await loadEngine();
  const { planSweep, sweepPoint, nextAdvice, ...calls } = guarded({
    planSweep: wasm.planSweep,
    sweepPoint: wasm.sweepPoint,
    nextAdvice: wasm.nextAdvice,
    suggestSweep: wasm.suggestSweep,
    withWritten: wasm.withWritten,
    logSpaced: wasm.logSpaced,
    sweepCsv: wasm.sweepCsv,
    exports: wasm.exportAll,
  });

  const attempt = ({ source, options }: Job, signal?: AbortSignal): Promise<Report | PatternError> =>
    engine.run(source, options, { signal }).catch((error) => {
      if (error instanceof PatternError) return error;
      throw error;
    });

  /** `onProgress` is called at the start, and after each point. */
  async function sweep(job: wasm.Task, what: Sweep, { signal, onProgress }: Progress<Curves> = {}): Promise<Curves> {
    const { curves, marks } = planSweep(job, what);
    const series = curves.map(({ label, measured }) => ({ label, measured, points: [] as Point[] }));
    const result: Curves = { series, marks, failures: [], finished: 0, total: curves.length * what.values.length };
    onProgress?.(result);
    const runs = what.values.flatMap((value, index) =>
      curves.map(async ({ jobs }, curve) => {
        const outcome = await attempt(jobs[index], signal);
        if (outcome instanceof PatternError) result.failures.push({ value, error: outcome });
        else series[curve].points.push(sweepPoint(value, outcome));
        series[curve].points.sort((a, b) => a.value - b.value);
        result.finished++;
        onProgress?.(result);
      }),
    );
    await Promise.all(runs);
    return result;
  }

  /** `total` grows as the search plans further rounds. */
  async function advise(
    job: wasm.Task,
    tunings: Tuning[],
    { signal, onProgress }: Progress<{ finished: number; total: number }> = {},
  ): Promise<Advice> {
    const outcomes: (Report | null)[] = [];
    let finished = 0;
    for (;;) {
      const round = nextAdvice(job, tunings, outcomes);
      if (round.kind === "done") return round.advice;
      const total = outcomes.length + round.jobs.length;
      const runs = round.jobs.map(async (job) => {
        const outcome = await attempt(job, signal);
        onProgress?.({ finished: ++finished, total });
        return outcome instanceof PatternError ? null : outcome;
      });
      outcomes.push(...(await Promise.all(runs)));
    }
  }

  return { ...calls, sweep, advise };
}
