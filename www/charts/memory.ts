// The memory chart: units as boxes, and between them arrows as thick as their traffic, coloured by buffer.

import type { Limit } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { bytes, percent } from "../ui/format.ts";
import { bar, bufferName, card } from "../ui/parts.ts";
import { tip } from "../ui/tooltip.ts";
import { read } from "./baseline.ts";
import { figure, type Key } from "./figures.ts";
import { type Scope, scopePickers } from "./scope.ts";

const BUSY: Partial<Record<Limit, [what: string, metric: string]>> = {
  issue: ["the SMs were issuing instructions", "sm__inst_issued"],
  special_functions: ["the special function units were at work", "sm__inst_executed_pipe_xu"],
  fp64: ["the FP64 units were at work", "sm__inst_executed_pipe_fp64"],
  tensor_cores: ["the tensor cores were at work", "sm__pipe_tensor_cycles_active"],
  l1: ["the L1s were handling requests", "l1tex__throughput"],
  sm_link: ["the links to L2 were moving data", "l1tex__m_xbar2l1tex_read_bytes"],
  l2: ["L2 was looking up sectors", "lts__throughput"],
  fabric: ["the fabric was moving data", "lts__ltcfabric2lts_cycles_active"],
  dram: ["DRAM was moving data", "dram__throughput"],
};

/** The SMs' box shows the busiest of these. */
const PIPES: Limit[] = ["issue", "special_functions", "fp64", "tensor_cores"];

export function memoryChart(session: Session, scope: Scope): Child {
  const { device, hasL1, summary, report } = scope;
  const links = Object.entries(scope.counters.bytes);
  const widest = Math.max(1, ...links.flatMap(([link, bytes]) => [bytes, scope.baseline?.value(`bytes.${link}`) ?? 0]));

  const flow = (key: Key, direction: string, label: string): Child => {
    const total = read(scope.counters, key) ?? 0;
    const strands = scope.buffers.map(({ counters, colour }) =>
      h("i", { style: { "--colour": colour, "--part": (read(counters, key) ?? 0) / (total || 1) } }),
    );
    return h(
      `div.flow.${direction}`,
      {},
      h("div.amount", {}, h("span.muted", {}, `${label} `), figure(scope, key)),
      h("div.arrow", { class: total === 0 && "idle", style: { "--share": total / widest } }, strands),
    );
  };

  const isOnlyLimit = summary.limits.length === 1 && !summary.limits[0]?.also;
  const busy = (resource: Limit): Child => {
    const share = summary.utilisation[resource];
    const before = scope.baselineSummary?.utilisation[resource];
    const [what, metric] = BUSY[resource] ?? [];
    if (share === undefined) return undefined;
    const limits = summary.limits.some(({ limit, also }) => limit === resource || also === resource);
    const meaning = `The share of the time for which ${what}, for all buffers together.`;
    return h(
      "div.busy",
      { class: limits && "limit", "data-busy": resource },
      bar(share, limits ? "var(--accent)" : "var(--muted)"),
      h("span", tip({ meaning, metric: `${metric}, as a share of its peak` }), `${percent(share)} busy`),
      limits && h("b", {}, isOnlyLimit ? "(the limit)" : "(a limit)"),
      before !== undefined && percent(before) !== percent(share) && h("small.was", {}, `was ${percent(before)}`),
    );
  };

  const link = (reads: Key, writes: Key, resource: Limit): Child =>
    h("div.link", {}, flow(reads, "reads", "read"), flow(writes, "writes", "write"), busy(resource));
  const unit = (name: string, size: string, ...body: Child[]): Child =>
    h("div.unit", {}, h("div", {}, h("b.name", {}, name), h("span.size", {}, size)), body);
  const headline = (key: Key, label: string): Child => h("div.headline", {}, figure(scope, key), h("span", {}, label));

  const [busiestPipe = "issue"] = PIPES.toSorted(
    (a, b) => (summary.utilisation[b] ?? 0) - (summary.utilisation[a] ?? 0),
  );
  const splits = new Set((scope.launch ? [scope.launch] : report.launches).map((launch) => launch.l1_bytes));
  const partitions = device.l2_partitions;
  const partition = (name: string): Child => h("div.partition", {}, `${name}, ${bytes(device.l2_bytes / partitions)}`);
  const chart = h(
    "div.path",
    {},
    unit(hasL1 ? "SMs" : "Cores", `× ${device.sms}`, hasL1 && busy(busiestPipe)),
    hasL1 && [
      link("bytes.l1_to_sm", "bytes.sm_to_l1", "l1"),
      unit("L1", `${[...splits].map(bytes).join(" or ")} each`, headline("rates.l1_hit", "of reads hit")),
    ],
    link("bytes.l2_to_l1", "bytes.l1_to_l2", "sm_link"),
    unit(
      "L2",
      bytes(device.l2_bytes),
      headline("rates.l2_avoids_dram", "of reads avoid DRAM"),
      partitions > 1 &&
        h(
          "div.partitions",
          {},
          partition("partition A"),
          h("div.fabric", {}, flow("bytes.fabric", "both", "fabric"), busy("fabric")),
          partition(partitions > 2 ? `each of ${partitions - 1} others` : "partition B"),
        ),
      hasL1 && h("div.amount.aside", {}, h("span", {}, "profiler's hit rate "), figure(scope, "rates.l2_profiler_hit")),
      busy("l2"),
    ),
    link("bytes.dram_to_l2", "bytes.l2_to_dram", "dram"),
    unit("DRAM", ""),
  );
  const legend = scope.buffers.map(({ name, colour }) => bufferName(name, colour));
  return card("memory", "Memory", [h("div.legend", {}, legend), scopePickers(session, scope)], chart);
}
