// The histogram of load latency: a row for each level that served loads, coloured by buffer.

import type { LatencyBin, Level, Summary } from "../engine/index.ts";
import { type Child, h } from "../ui/dom.ts";
import { count, integer, percent, sum } from "../ui/format.ts";
import { caption, card } from "../ui/parts.ts";
import { tip } from "../ui/tooltip.ts";
import { figure } from "./figures.ts";
import { logScale, logTicks, type Scale } from "./scale.ts";
import type { Scope } from "./scope.ts";

const LEVELS: [Level, string][] = [
  ["l1", "L1"],
  ["l2", "L2"],
  ["far_l2", "Far L2"],
  ["dram", "DRAM"],
];

const requests = (bins: LatencyBin[]): number => sum(bins.map((bin) => bin.requests));
const columns = (bins: LatencyBin[]): LatencyBin[][] =>
  [...new Set(bins.map((bin) => bin.from_cycles))].map((from) => bins.filter((bin) => bin.from_cycles === from));

export function latencyChart(scope: Scope): Child {
  const binsOf = (summary: Summary | undefined): LatencyBin[] =>
    summary?.latency.filter((bin) => !scope.buffer || bin.buffer === scope.buffer) ?? [];
  const now = binsOf(scope.summary);
  const before = binsOf(scope.baselineSummary);
  const all = [...now, ...before];
  if (all.length === 0) return card("latency", "Load latency", undefined, caption("Nothing is read."));

  // The axis starts wide, so that it holds still while hints change.
  const least = Math.max(1, Math.min(scope.hasL1 ? 25 : 100, ...all.map((bin) => bin.from_cycles)));
  const most = Math.max(3000, ...all.map((bin) => bin.to_cycles));
  const x = logScale(least, most);
  const at = (level: Level, bins: LatencyBin[]): LatencyBin[] => bins.filter((bin) => bin.level === level);
  const levels = LEVELS.filter(
    ([level]) => (level !== "l1" || scope.hasL1) && (level !== "far_l2" || scope.device.l2_partitions > 1),
  );
  const tallest = Math.max(
    ...levels.flatMap(([level]) => [now, before].flatMap((bins) => columns(at(level, bins)).map(requests))),
  );

  const row = ([level, name]: [Level, string]): Child => {
    const share = (bins: LatencyBin[]): string => percent(requests(at(level, bins)) / (requests(bins) || 1));
    const meaning = `${integer(requests(at(level, now)))} load requests waited for ${name}, the furthest level that they needed.`;
    return h(
      "div.level",
      { "data-level": level },
      h("span.name", {}, name),
      h(
        "div.plot",
        {},
        columns(at(level, now)).map((bins) => column(scope, bins, x, tallest, false)),
        columns(at(level, before)).map((bins) => column(scope, bins, x, tallest, true)),
      ),
      h(
        "div.amount",
        {},
        h("b.figure", tip({ meaning }), share(now)),
        before.length > 0 && share(before) !== share(now) && h("small.was", {}, `was ${share(before)}`),
      ),
    );
  };
  const ticks = logTicks(least, most, 7).map((value) => h("span", { style: { "--at": x(value) } }, count(value)));

  return card(
    "latency",
    "Load latency",
    h("div.amount", {}, h("span.muted", {}, "mean "), figure(scope, "mean_load_latency_cycles")),
    h("div.levels", {}, levels.map(row), h("div.ticks", { "aria-hidden": true }, ticks)),
    caption(
      "Cycles a request waits, by the furthest level it needs. A hit on data still on its way waits too.",
      before.length > 0 && " Outlines are the baseline.",
    ),
  );
}

function column(scope: Scope, bins: LatencyBin[], x: Scale, tallest: number, ghost: boolean): Child {
  const { from_cycles: from, to_cycles: to } = bins[0] as LatencyBin;
  const left = Math.max(0, x(from));
  const style = { "--at": left, "--wide": x(to) - left, "--share": requests(bins) / tallest };
  if (ghost) return h("span.column.ghost", { style });
  const parts = scope.buffers.map(({ name, colour }) => {
    const share = requests(bins.filter((bin) => bin.buffer === name)) / requests(bins);
    return share > 0 && h("i", { style: { "--colour": colour, "--part": share } });
  });
  const meaning = `${integer(requests(bins))} requests took ${integer(from)} to ${integer(to)} cycles.`;
  return h("span.column", { style, "data-tip": meaning }, parts);
}
