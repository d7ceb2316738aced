// The figures of a report: what each is called, what it means, and how one is drawn beside its baseline.

import { type Child, h } from "../ui/dom.ts";
import { bytes, cycles, integer, margin, NONE, number, percent, time } from "../ui/format.ts";
import { type Tip, tip } from "../ui/tooltip.ts";
import { read } from "./baseline.ts";
import type { Slice } from "./scope.ts";

export interface Figure extends Tip {
  label: string;
  format: (value: number) => string;
}

function define(label: string, format: Figure["format"], meaning: string, metric?: string): Figure {
  return { label, format, meaning, ...(metric && { metric }) };
}

const l1 = (what: string): string => `l1tex__t_sectors_pipe_lsu_mem_${what}`;

/** By their paths in `Counters`. */
export const FIGURES = {
  time_ns: define("Time", time, "Predicted time, with the cost of launching.", "gpu__time_duration"),
  mean_load_latency_cycles: define(
    "Mean load latency",
    (value) => (value > 0 ? cycles(value) : NONE),
    "From a load's issue to its data, queues included.",
  ),
  "rates.useful_gb_per_s": define(
    "Useful bandwidth",
    (value) => `${number(value)} GB/s`,
    "The bytes that the kernel asked to load and store, over its time.",
  ),
  "rates.l1_hit": define(
    "L1 hit rate",
    percent,
    "Of the sectors that loads asked for, the share that L1 had. Stores do not count.",
    `${l1("{global,local}_op_ld")}_lookup_hit / ${l1("{global,local}_op_ld")}`,
  ),
  "rates.l2_avoids_dram": define(
    "L2 hit rate",
    percent,
    "Of the reads that got past L1, the share that avoided DRAM. A hit in either partition counts, and stores do not.",
    "none; lts__t_sector_hit_rate counts stores and fabric lookups too",
  ),
  "rates.l2_read_hit": define(
    "L2 hit rate, near partition",
    percent,
    "Of the reads that L1s sent, the share that hit in the partition next to their SM.",
    "lts__t_sectors_srcunit_tex_op_read_lookup_hit / lts__t_sectors_srcunit_tex_op_read",
  ),
  "rates.l2_profiler_hit": define(
    "L2 hit rate, profiler's",
    percent,
    "The profiler's headline. It counts stores as hits and a lookup across the fabric twice, so it can mislead.",
    "lts__t_sector_hit_rate",
  ),
  "bytes.l1_to_sm": define(
    "L1 to SMs",
    bytes,
    "The sectors that loads asked for.",
    `${l1("{global,local}_op_ld")} × 32`,
  ),
  "bytes.sm_to_l1": define("SMs to L1", bytes, "The sectors that stores wrote.", `${l1("{global,local}_op_st")} × 32`),
  "bytes.l2_to_l1": define("Read from L2", bytes, "Reads that no L1 served.", "l1tex__m_xbar2l1tex_read_sectors × 32"),
  "bytes.l1_to_l2": define(
    "Written to L2",
    bytes,
    "Every store goes on to L2.",
    "l1tex__m_l1tex2xbar_write_sectors × 32",
  ),
  "bytes.fabric": define(
    "Fabric",
    bytes,
    "Data that crossed between the two partitions, because its home is on the far side. The total includes background traffic that belongs to no buffer.",
    "lts__t_sectors_srcunit_ltcfabric × 32",
  ),
  "bytes.dram_to_l2": define(
    "Read from DRAM",
    bytes,
    "Misses, with whatever was fetched along with them.",
    "dram__bytes_read",
  ),
  "bytes.l2_to_dram": define(
    "Written to DRAM",
    bytes,
    "Written data that left L2 during the run. The rest is still there at the end.",
    "dram__bytes_write",
  ),
  dirty_bytes_left: define("Written, still in L2", bytes, "Data that will reach DRAM only after the run."),
  useful_bytes: define("Useful bytes", bytes, "The bytes that active lanes asked to load or store."),
  load_requests: define(
    "Load requests",
    integer,
    "One for each load that a warp executes.",
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld",
  ),
  store_requests: define(
    "Store requests",
    integer,
    "One for each store that a warp executes.",
    "l1tex__t_requests_pipe_lsu_mem_global_op_st",
  ),
};

export type Key = keyof typeof FIGURES;

/** A figure with its tooltip, and under it the baseline's with the difference. */
export function figure(slice: Slice, key: Key, timeMargin?: number): Child {
  const value = read(slice.counters, key);
  const { format, label } = FIGURES[key];
  const text = value === undefined ? NONE : format(value);
  const explained = tip({ ...FIGURES[key], meaning: `${label}. ${FIGURES[key].meaning}` });
  return [
    h("b.figure", { "data-figure": key, ...explained }, text),
    key === "time_ns" && timeMargin !== undefined && h("span.muted", {}, ` ${margin(timeMargin)}`),
    was(slice, key, format),
  ];
}

function was({ counters, baseline }: Slice, key: string, format: Figure["format"]): Child {
  const value = baseline?.value(key);
  if (!baseline || value === undefined) return undefined;
  const small = (...parts: Child[]): Child => h("small.was", { "data-was": key }, parts);
  const difference = baseline.differences.find((other) => other.key === key);
  if (baseline.label === "measured") {
    const warning = baseline.beyondMargin.includes(key) && h("b.worse", {}, " beyond the margin");
    return small("measured ", h("span", {}, format(value)), warning);
  }
  if (format(value) === format(read(counters, key) ?? Number.NaN)) return small("same");
  return small(
    h("span", {}, `was ${format(value)}`),
    difference && difference.verdict !== "same" && [" ", h("span", { class: difference.verdict }, difference.change)],
  );
}
