// One constant swept over a range, for several choices of hints.

import { curveChart, METRICS } from "../charts/curves.ts";
import type { Metric, Series, Sweep } from "../engine/index.ts";
import { type Curves, loadTools, type Tools } from "../engine/tools.ts";
import { attempt, type Run } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { type Child, h, withValue } from "../ui/dom.ts";
import { download, png, standaloneSvg } from "../ui/download.ts";
import { NONE } from "../ui/format.ts";
import { button, caption, card, failure, prose, scroller, table } from "../ui/parts.ts";
import { hintLabel } from "../views/hints.ts";
import type { Panel } from "../views/panels.ts";
import { Task } from "./task.ts";

const MOST_POINTS = 64;
const MOST_CURVES = 5;
/** The card's padding and border. */
const INSET = 34;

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
  let suggested: { run: Run; sweep: Sweep | undefined } | undefined;
  let result: Result | undefined;

  /** The reader's sweep while its names exist, or else the one suggested for this text. */
  const current = (): Sweep | undefined => {
    const { run, view } = session;
    const { constants, buffers } = run.outline;
    const has = (list: { name: string }[], name: string): boolean => list.some((item) => item.name === name);
    const named = view.sweep?.choices.flatMap(({ hints }) => Object.keys(hints)) ?? [];
    if (view.sweep && has(constants, view.sweep.constant) && named.every((name) => has(buffers, name)))
      return view.sweep;
    if (suggested?.run !== run) suggested = { run, sweep: attempt(() => tools.suggestSweep(run.job)) };
    return suggested.sweep;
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
    if (result && series) result.baseline = { ...series, label: "Baseline", measured: [] };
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
    const sweep = current() ?? (session.run.phase === "failed" ? result?.sweep : undefined);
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
      rangeFields(session, tools, sweep),
      curveFields(session, sweep, result?.sweep.choices.length === sweep.choices.length ? result.curves.series : []),
      failure(task.failure),
      result && plot(session, result, sweep.metric, width),
    );
  };
}

function plot(session: Session, { run, sweep, curves, baseline }: Result, metric: Metric, width: number): Child {
  const stale = run !== session.run;
  // Measurements belong to the text that was measured, so they go the moment that it changes.
  const series = stale ? curves.series.map((one) => ({ ...one, measured: [] })) : curves.series;
  const { constant, values } = sweep;
  const title = `predicted for ${run.device?.name}`;
  const [gap] = curves.failures;
  const cell = (one: Series, value: number): string => {
    const figure = one.points.find((point) => point.value === value)?.[metric];
    return figure == null ? NONE : METRICS[metric].format(figure);
  };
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

function field(label: string, control: Child): Child {
  return h("label.field", {}, h("span", {}, label), control);
}

function rangeFields(session: Session, tools: Tools, sweep: Sweep): Child {
  const { run } = session;
  const update = (change: Partial<Sweep> | undefined): void => session.look({ sweep: { ...sweep, ...change } });
  const range = { From: Math.min(...sweep.values), To: Math.max(...sweep.values), Points: sweep.values.length };
  const setRange = (key: string, text: string): void => {
    const typed: typeof range = { ...range, [key]: Math.round(Number(text)) };
    const { From: from, To: to, Points: points } = typed;
    const values = attempt(() =>
      tools.logSpaced(Math.min(from, to), Math.max(from, to), Math.min(Math.max(points, 2), MOST_POINTS)),
    );
    if (text && values?.length) update({ values });
  };
  const setConstant = (name: string): void => {
    const values = attempt(() => tools.suggestSweep(run.job, name))?.values;
    update(values && { constant: name, values });
  };
  return h(
    "div.fields",
    {},
    field(
      "Constant",
      h(
        "select",
        { "aria-label": "Constant", value: sweep.constant, onchange: withValue(setConstant) },
        run.outline.constants.map(({ name }) => h("option", { value: name }, name)),
      ),
    ),
    Object.entries(range).map(([key, value]) =>
      field(
        key,
        h("input.mono", {
          type: "number",
          min: 1,
          value: String(value),
          onchange: withValue((text) => setRange(key, text)),
        }),
      ),
    ),
    field(
      "Plot",
      h(
        "select",
        {
          "aria-label": "Plot",
          value: sweep.metric,
          onchange: withValue((metric) => update({ metric: metric as Metric })),
        },
        Object.entries(METRICS).map(([value, { label }]) => h("option", { value }, label)),
      ),
    ),
  );
}

/** A chip to remove each curve, and a menu that adds one. */
function curveFields(session: Session, sweep: Sweep, series: Series[]): Child {
  const { choices } = sweep;
  const update = (next: Sweep["choices"]): void => session.look({ sweep: { ...sweep, choices: next } });
  const add = (pair: string): void => {
    const [buffer = "", hint = ""] = pair.split("=");
    update([...choices, { hints: { [buffer]: hint }, set_aside_bytes: null }]);
  };
  const hints = session.engine
    .hints()
    .map((hint) => [hint.argument === "bytes" ? `${hint.name}(128)` : hint.name, hintLabel(session, hint)]);
  const groups = session.run.outline.buffers.map(({ name }) =>
    h(
      "optgroup",
      { label: name },
      [["default", "No hint"], ...hints].map(([hint, label]) =>
        h("option", { value: `${name}=${hint}` }, `${label} on ${name}`),
      ),
    ),
  );
  const chip = (choice: Sweep["choices"][number], index: number): Child => {
    const label = series[index]?.label ?? `Curve ${index + 1}`;
    return button(`${label} ×`, () => update(choices.filter((other) => other !== choice)), {
      "aria-label": `Remove the curve ${label}`,
      disabled: choices.length === 1,
    });
  };
  return h(
    "div.choices",
    {},
    choices.length < MOST_CURVES &&
      h(
        "select",
        { "aria-label": "Add a curve", value: "", onchange: withValue(add) },
        h("option", { value: "" }, "Add a curve…"),
        groups,
      ),
    choices.map(chip),
  );
}
