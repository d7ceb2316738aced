// One constant swept over a range, for several choices of hints.

import { curveChart, pointText } from "../charts/curves.ts";
import type { Metric, Series, Sweep } from "../engine/index.ts";
import { type Curves, loadTools, type Tools } from "../engine/tools.ts";
import { attempt, type Run } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { download, png, standaloneSvg } from "../ui/download.ts";
import { button, caption, card, failure, prose, scroller, table } from "../ui/parts.ts";
import type { Panel } from "../views/panels.ts";
import { curveFields, rangeFields } from "./sweep-fields.ts";
import { Task } from "./task.ts";

/** The card's padding and border. */
const INSET = 34;

/** A sweep, and the place of the curve that has the text's own hints. */
type Planned = [sweep: Sweep, written: number];

/** What is drawn: it stays, dimmed, until the next sweep has begun. */
interface Result {
  run: Run;
  sweep: Sweep;
  curves: Curves;
  baseline?: Series;
}

export async function create(): Promise<Panel> {
  const tools = await loadTools();
  return (session, root) => sweepPanel(session, root, tools);
}

function sweepPanel(session: Session, root: ShadowRoot, tools: Tools): () => Child {
  const task = new Task(session);
  let planned: { run: Run; chosen: Sweep | undefined; plan: Planned | undefined } | undefined;
  let result: Result | undefined;
  const range = rangeFields(session, tools);

  /** The reader's sweep while its names exist, or else the one suggested for this text. */
  const current = (): Planned | undefined => {
    const { run, view } = session;
    if (planned?.run === run && planned.chosen === view.sweep) return planned.plan;
    const { constants, buffers } = run.outline;
    const has = (list: { name: string }[], name: string): boolean => list.some((item) => item.name === name);
    const named = view.sweep?.choices.flatMap(({ hints }) => Object.keys(hints)) ?? [];
    const fits = view.sweep && has(constants, view.sweep.constant) && named.every((name) => has(buffers, name));
    const plan = attempt(() => tools.withWritten(run.job, (fits && view.sweep) || tools.suggestSweep(run.job)));
    planned = { run, chosen: view.sweep, plan };
    return plan;
  };

  const work = (sweep: Sweep) => async (job: Run["job"], signal: AbortSignal) => {
    const { run, baseline } = session;
    const onProgress = (curves: Curves): void => {
      result = { run, sweep, curves };
      task.progress = curves;
      session.changed();
    };
    await tools.sweep(job, sweep, { signal, onProgress });
    if (!baseline || baseline === run || !baseline.outline.constants.some(({ name }) => name === sweep.constant))
      return;
    const pinned = { ...baseline.job, options: { ...baseline.job.options, estimate: !(run.exact && baseline.exact) } };
    const asWritten = { ...sweep, choices: [{ hints: {}, set_aside_bytes: null }] };
    const [series] = (await tools.sweep(pinned, asWritten, { signal })).series;
    if (result && series)
      result.baseline = { ...series, label: `Baseline on ${baseline.device?.name}: ${series.label}`, measured: [] };
  };

  const downloads = ({ sweep, curves, baseline }: Result): Child => {
    const chart = (): SVGSVGElement => root.querySelector("svg.curves") as SVGSVGElement;
    const file = `sweep-${sweep.constant}`;
    return [
      button("CSV", () =>
        download(`${file}.csv`, tools.sweepCsv(sweep.constant, curves.series.concat(baseline ?? []))),
      ),
      button("SVG", () => download(`${file}.svg`, standaloneSvg(chart()))),
      button("PNG", async () => download(`${file}.png`, await png(chart()))),
    ];
  };

  return () => {
    const [sweep, written] = current() ?? [session.run.phase === "failed" ? result?.sweep : undefined];
    if (!sweep) {
      const advice = "A sweep varies a constant of a pattern that runs. Declare one, as in `const int N = 16 * MiB;`.";
      return card("sweep", "Sweep", undefined, h("p.empty", {}, prose(advice)));
    }
    task.follow([JSON.stringify([sweep.constant, sweep.values, sweep.choices]), session.baseline], work(sweep));
    const width = Math.max(280, (root.querySelector(".panel")?.clientWidth ?? 0) - INSET);
    return card(
      "sweep",
      "Sweep",
      [task.controls("Sweep"), result && downloads(result)],
      range(sweep),
      curveFields(
        session,
        sweep,
        written,
        result && isSame(result.sweep.choices, sweep.choices) ? result.curves.series : [],
      ),
      failure(task.failure),
      result && plot(session, result, sweep.metric, width),
    );
  };
}

function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

function plot(session: Session, { run, sweep, curves, baseline }: Result, metric: Metric, width: number): Child {
  const stale = run !== session.run;
  // Measurements belong to the text that was measured, so they go the moment that it changes.
  const series = stale ? curves.series.map((one) => ({ ...one, measured: [] })) : curves.series;
  const { constant, values } = sweep;
  const title = `predicted for ${run.device?.name}`;
  const [gap] = curves.failures;
  const cell = (one: Series, value: number): string =>
    pointText(
      one.points.find((point) => point.value === value),
      metric,
    );
  const rows = values.map((value) => [String(value), ...series.map((one) => cell(one, value))]);
  return h(
    "div",
    { class: stale && "stale" },
    curveChart({ title, constant, values, metric, series, baseline, marks: curves.marks, width }),
    gap && caption(`No point at ${constant} = ${gap.value}: `, prose(gap.error.diagnostics[0]?.message ?? "")),
    h(
      "details",
      {},
      h("summary", {}, "As a table"),
      scroller("Sweep", table([constant, ...series.map(({ label }) => label)], rows)),
    ),
  );
}
