// What counts as an error. Each figure is a mean over launches.

import { groupBy, mean } from "./corpus.js";

/** @typedef {import("./corpus.js").Counters} Counters */
/** @typedef {import("./corpus.js").Results} Results */
/** @typedef {{ predicted: Results, measured: Results, names: string[] }} Trial */
/** @typedef {(predicted: Counters, measured: Counters) => number | undefined} Miss Undefined where it is not scored. */

/** In sectors. */
export const MIB = 2 ** 20 / 32;
const COUNTS = ["load_requests", "store_requests", "l1_load_sectors", "l1_store_sectors"];

/** @type {(hits: string, total: string) => (counters: Counters) => number} */
export const rate = (hits, total) => (counters) => 100 * Math.min(1, counters[hits] / Math.max(counters[total], 1));

/** @type {(hits: string, total: string) => Miss} */
const hitRate = (hits, total) => (p, m) =>
  m[total] ? Math.abs(rate(hits, total)(p) - rate(hits, total)(m)) : undefined;

/** @type {(key: string, floor: number) => Miss} */
const relative = (key, floor) => (p, m) => (100 * Math.abs(p[key] - m[key])) / Math.max(m[key], floor);

/** @type {Miss} */
const miscounted = (p, m) => (COUNTS.some((key) => Math.abs(p[key] - m[key]) > 0.001 * m[key]) ? 100 : 0);

/**
 * The rate is noisy where the request coalescer merged 5% or more of L1's misses.
 * @type {Miss}
 */
function l2Hits(p, m) {
  const misses = m.l1_load_sectors - m.l1_load_hits + m.l1_local_load_sectors - m.l1_local_load_hits;
  if (m.l2_read_sectors < Math.max(MIB, 0.95 * misses)) return undefined;
  return hitRate("l2_read_hits", "l2_read_sectors")(p, m);
}

/**
 * Launches of over 5 ms pick up the card's own background writes.
 * @type {Miss}
 */
const dramWrites = (p, m) => (m.time_ns < 5e6 ? relative("dram_write_sectors", 8 * MIB)(p, m) : undefined);

export const FIGURES = {
  miscounted: { label: "Miscounted, %", miss: miscounted, limit: 1, goal: 0 },
  l1: { label: "L1 hits, points", miss: hitRate("l1_load_hits", "l1_load_sectors"), limit: 2.5, goal: 1 },
  local: {
    label: "Local hits, points",
    miss: hitRate("l1_local_load_hits", "l1_local_load_sectors"),
    limit: 8,
    goal: 4,
  },
  l2: { label: "L2 hits, points", miss: l2Hits, limit: 4, goal: 2 },
  fabric: { label: "Fabric, %", miss: relative("l2_fabric_sectors", 4 * MIB), limit: 8, goal: 4 },
  reads: { label: "DRAM reads, %", miss: relative("dram_read_sectors", 4 * MIB), limit: 6, goal: 2.5 },
  writes: { label: "DRAM writes, %", miss: dramWrites, limit: 10, goal: 5 },
  time: { label: "Time, %", miss: relative("time_ns", 1), limit: 12, goal: 6.5 },
};
export const BEST_HINT = { label: "Best hint picked", limit: 85, goal: 95 };

/**
 * The predicted and measured counters of every launch.
 * @param {Trial} trial
 */
export function launches({ predicted, measured, names }) {
  return names.flatMap((name) => {
    const [ours = [], theirs = []] = [predicted.get(name), measured.get(name)];
    if (ours.length !== theirs.length) throw new Error(`${name}: the numbers of launches differ`);
    return ours.map((p, launch) => ({ p, m: theirs[launch] }));
  });
}

/**
 * NaN where no launch is scored.
 * @param {Trial} trial
 * @param {Miss} miss
 */
export function meanError(trial, miss) {
  return mean(launches(trial).flatMap(({ p, m }) => miss(p, m) ?? []));
}

/**
 * For each group whose hints matter (over 5%): is the predicted fastest within 3% of the real fastest?
 * @param {Trial} trial
 */
export function choices({ predicted, measured, names }) {
  const time = (/** @type {Results} */ results, /** @type {string} */ name) =>
    (results.get(name) ?? []).reduce((sum, launch) => sum + launch.time_ns, 0);
  // A tie goes to the default.
  const ordered = names.toSorted((a, b) => Number(b.endsWith("--default")) - Number(a.endsWith("--default")));
  return [...groupBy(ordered, (name) => name.split("--")[0])].flatMap(([group, members]) => {
    const times = members.map((name) => time(measured, name));
    const [picked] = members.toSorted((a, b) => time(predicted, a) - time(predicted, b));
    const best = Math.min(...times);
    return Math.max(...times) > 1.05 * best ? [{ group, right: time(measured, picked) <= 1.03 * best }] : [];
  });
}

/**
 * The figures that are beyond their limit.
 * @param {Trial} trial
 */
export function shortfalls(trial) {
  const short = Object.values(FIGURES).filter(({ miss, limit }) => meanError(trial, miss) > limit);
  const picked = 100 * mean(choices(trial).map(({ right }) => Number(right)));
  return [...short, ...(picked < BEST_HINT.limit ? [BEST_HINT] : [])].map(({ label }) => label);
}
