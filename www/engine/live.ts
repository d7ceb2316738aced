// A run that somebody is watching. When the exact answer is far off, a sampled run stands in until it comes.

import type { Task, Watch } from "./drive.ts";
import type { Pool } from "./pool.ts";
import type { Report } from "./types.ts";

/** How long to watch the exact run before judging its pace. */
const OBSERVE_MS = 200;
/** An exact run that looks longer than this gets a stand-in. */
const PATIENCE_MS = 1000;

export async function runLive(pool: Pool, task: Task, { signal, onPartial }: Watch): Promise<Report> {
  if (!onPartial || task.options.estimate) return pool.run(task, { signal, onPartial });

  const sampling = new AbortController();
  let started: number | undefined;
  let sampled = false;
  let estimate: Report | undefined;

  const sample = (): Promise<unknown> =>
    pool
      .run({ ...task, options: { ...task.options, estimate: true } }, { signal: sampling.signal, onPartial() {} })
      .then((report) => (estimate = report))
      // Whatever stopped the sample stops the exact run too, which reports it.
      .catch(() => {});

  const show = (partial: Report): void => {
    started ??= performance.now();
    const elapsed = performance.now() - started;
    if (!sampled && elapsed > OBSERVE_MS && elapsed > PATIENCE_MS * partial.progress) {
      sampled = true;
      void sample();
    }
    if (estimate) onPartial({ ...estimate, progress: partial.progress }, true);
    else onPartial(partial);
  };

  try {
    return await pool.run(task, { signal, onPartial: show });
  } finally {
    sampling.abort();
  }
}
