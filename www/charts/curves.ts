// A sweep's curves on a logarithmic axis. The picture holds its own legend and labels, as it can be downloaded.

import type { Mark, Metric, Point, Series } from "../engine/index.ts";
import { type Child, h } from "../ui/dom.ts";
import { constant, cycles, margin, NONE, number, percent, time } from "../ui/format.ts";
import { linearScale, linearTicks, logScale, logTicks, type Scale } from "./scale.ts";

export const METRICS: Record<Metric, { label: string; format: (value: number) => string }> = {
  time_ns: { label: "Time", format: time },
  latency_cycles: { label: "Mean load latency", format: cycles },
  gb_per_s: { label: "Useful bandwidth", format: (value) => `${number(value)} GB/s` },
  l1_hit: { label: "L1 hit rate", format: percent },
  l2_hit: { label: "L2 hit rate", format: percent },
};

export function pointText(point: Point | undefined, metric: Metric): string {
  const figure = point?.[metric];
  if (figure == null) return NONE;
  const text = METRICS[metric].format(figure);
  return metric === "time_ns" && point?.time_margin ? `${text} ${margin(point.time_margin)}` : text;
}

export interface Plot {
  title: string;
  constant: string;
  values: number[];
  metric: Metric;
  series: Series[];
  /** The pinned baseline's curve. */
  baseline: Series | undefined;
  marks: Mark[];
  width: number;
}

const MARGIN = { left: 84, right: 30, top: 64 };
const PLOT_HEIGHT = 280;
const LEGEND_ROW = 20;
const CHARACTER_WIDTH = 7;
const SERIES_COLOURS = 5;
/** Curves differ by dash as well as by colour. */
const DASHES = ["none", "7 3", "2 3", "10 3 2 3", "4 4"];

function verticalAxis(metric: Metric, values: number[]): { ticks: number[]; scale: Scale } {
  const [least, most] = [Math.min(...values), Math.max(0, ...values)];
  if (metric === "time_ns" && least > 0 && most / least > 20) {
    return { ticks: logTicks(least / 1.3, most * 1.3, 8), scale: logScale(least / 1.3, most * 1.3) };
  }
  const ticks = linearTicks(metric.endsWith("_hit") ? 1 : most);
  return { ticks, scale: linearScale(0, ticks.at(-1) ?? 1) };
}

function captioned({ label, points }: Series): string {
  const caveats = [points.some((p) => p.what_if) && "what-if", points.some((p) => p.estimated) && "estimated"];
  return label + caveats.flatMap((word) => (word ? ` (${word})` : [])).join("");
}

/** SVG does not wrap text, and a label names every hint of its curve. */
function wrapped(text: string, columns: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < columns) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

export function curveChart({ title, constant: name, values, metric, series, baseline, marks, width }: Plot): Child {
  const { label, format } = METRICS[metric];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const usable = (points: Point[]): Point[] =>
    points.filter((p) => p[metric] != null && p.value >= least && p.value <= most);
  const all = [...series, ...(baseline ? [baseline] : [])];
  const top = (p: Point): number => (p[metric] ?? 0) * (1 + ((metric === "time_ns" && p.time_margin) || 0));
  const heights = all
    .flatMap(({ points, measured }) => usable([...points, ...measured]))
    .flatMap((p) => [p[metric] ?? 0, top(p)]);
  const vertical = verticalAxis(metric, heights);
  const across = least > 0 ? logScale(least, most) : linearScale(least, most);
  const [left, right, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top + PLOT_HEIGHT];
  const x = (value: number): number => left + across(value) * (right - left);
  const y = (value: number | null): number => bottom - vertical.scale(value ?? 0) * PLOT_HEIGHT;

  let lastTick = Number.NEGATIVE_INFINITY;
  const roomyTicks = values
    .toSorted((a, b) => a - b)
    .filter((value) => {
      const fits = x(value) - lastTick > 14 + 7 * constant(value).length;
      if (fits) lastTick = x(value);
      return fits;
    });
  const axes = [
    vertical.ticks.map((tick) => [
      h("line.grid", { x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      h("text.end", { x: left - 8, y: y(tick) + 4 }, tick ? format(tick) : "0"),
    ]),
    roomyTicks.map((tick) => h("text.middle", { x: x(tick), y: bottom + 18 }, constant(tick))),
    h("text.middle", { x: (left + right) / 2, y: bottom + 38 }, least > 0 ? `${name} (log scale)` : name),
  ];
  // Each label stands higher than the last, to clear the lines before it.
  const capacities = marks
    .filter(({ value }) => value >= least && value <= most)
    .toSorted((a, b) => a.value - b.value)
    .map((mark, index) => {
      const [at, top] = [x(mark.value), MARGIN.top - 16 - (index % 3) * 13];
      const label = h("text.end", { x: Math.max(at - 4, 6.5 * mark.label.length), y: top + 10 }, mark.label);
      return [h("line.mark", { x1: at, x2: at, y1: top, y2: bottom }), label];
    });

  const whisker = ({ value, time_ns: time, time_margin: share }: Point): Child => {
    const [y1, y2] = [-1, 1].map((side) =>
      Math.max(MARGIN.top, Math.min(bottom, y(time * Math.max(0.01, 1 + side * (share ?? 0))))),
    );
    return h("line.whisker", { x1: x(value), x2: x(value), y1, y2 });
  };
  const diamond = (cx: number, cy: number, props = {}): Child =>
    h("path.measured", { d: `M${cx} ${cy - 6}l6 6-6 6-6-6z`, ...props });
  const legends = all.map((one) => wrapped(captioned(one), (width - 56) / CHARACTER_WIDTH));
  const legendY = (entry: number): number => bottom + 62 + legends.slice(0, entry).flat().length * LEGEND_ROW;
  const curve = (one: Series, index: number): Child => {
    const describe = (point: Point, kind: string): Record<string, unknown> => ({
      "data-value": point.value,
      "data-tip": `${one.label}, ${name} = ${point.value}: ${pointText(point, metric)} (${kind})`,
    });
    const points = usable(one.points);
    const colour = one === baseline ? "var(--other)" : `var(--series-${index % SERIES_COLOURS})`;
    const dashes = { "stroke-dasharray": DASHES[index % DASHES.length] };
    return h(
      "g.series",
      { style: { "--colour": colour } },
      h("polyline", { points: points.map((p) => `${x(p.value)},${y(p[metric])}`).join(" "), ...dashes }),
      metric === "time_ns" && points.map(whisker),
      usable(one.measured).map((p) => diamond(x(p.value), y(p[metric]), describe(p, "measured"))),
      points.map((p) => h("circle", { cx: x(p.value), cy: y(p[metric]), r: 3, ...describe(p, "predicted") })),
      h("polyline", { points: `12,${legendY(index) - 4} 40,${legendY(index) - 4}`, ...dashes }),
      legends[index]?.map((line, row) => h("text.label", { x: 48, y: legendY(index) + row * LEGEND_ROW }, line)),
    );
  };
  const measured = series.some((one) => usable(one.measured).length > 0);
  const height = legendY(all.length) + Number(measured) * LEGEND_ROW - 8;

  return h(
    "svg.curves",
    { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${label} against ${name}` },
    h("rect.paper", { width, height }),
    h("text.label", { x: 12, y: 14 }, `${label}, ${title}${metric === "time_ns" ? ", with margins" : ""}`),
    h("g", {}, axes),
    h("g", {}, capacities),
    all.map(curve),
    measured &&
      h(
        "g",
        {},
        diamond(26, legendY(all.length) - 4),
        h("text.label", { x: 48, y: legendY(all.length) }, "Measured on silicon"),
      ),
  );
}
