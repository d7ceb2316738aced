// What counts as an error. Each figure is a mean over launches.

import { groupBy, mean } from "./corpus.js";

/** @typedef {import("./corpus.js").Counters} Counters */
/** @typedef {import("./corpus.js").Results} Results */
/** @typedef {import("./corpus.js").CorpusName} CorpusName */
/** @typedef {[limit: number, goal: number]} Bound */
/** @typedef {{ corpus: CorpusName, predicted: Results, measured: Results, names: string[] }} Trial */
/** @typedef {(predicted: Counters, measured: Counters, corpus: CorpusName) => number | undefined} Miss Undefined where it is not scored. */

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

/**
 * Races move some counts of the kernels that a compiler made by a percent or two.
 * @type {Miss}
 */
function miscounted(p, m, corpus) {
  const tolerance = corpus === "silicon" ? 0.001 : 0.03;
  return COUNTS.some((key) => Math.abs(p[key] - m[key]) > tolerance * m[key]) ? 100 : 0;
}

/**
 * The rate is noisy where the request coalescer merged 5% or more of L1's misses.
 * @type {Miss}
 */
function l2Hits(p, m, corpus) {
  const misses = m.l1_load_sectors - m.l1_load_hits + m.l1_local_load_sectors - m.l1_local_load_hits;
  if (m.l2_read_sectors < Math.max(MIB, 0.95 * misses)) return undefined;
  return hitRate("l2_read_hits", "l2_read_sectors")(p, m, corpus);
}

/**
 * Launches of over 5 ms pick up the card's own background writes.
 * @type {Miss}
 */
const dramWrites = (p, m, corpus) =>
  m.time_ns < 5e6 ? relative("dram_write_sectors", 8 * MIB)(p, m, corpus) : undefined;

/**
 * 100 if the measured time lies outside the margin that was predicted with it.
 * @type {Miss}
 */
const outsideMargin = (p, m) =>
  p.time_margin === undefined ? undefined : 100 * Number(Math.abs(p.time_ns - m.time_ns) > p.time_margin * p.time_ns);

/** @type {(silicon: Bound, compiled?: Bound, source?: Bound) => Record<CorpusName, Bound>} */
const bounds = (silicon, compiled = silicon, source = compiled) => ({ silicon, compiled, source });

export const FIGURES = {
  miscounted: { label: "Miscounted, %", miss: miscounted, bounds: bounds([1, 0], [3, 1], [8, 3]) },
  l1: { label: "L1 hits, points", miss: hitRate("l1_load_hits", "l1_load_sectors"), bounds: bounds([1, 0.3], [3, 1]) },
  local: {
    label: "Local hits, points",
    miss: hitRate("l1_local_load_hits", "l1_local_load_sectors"),
    bounds: bounds([4, 2], [15, 5]),
  },
  l2: { label: "L2 hits, points", miss: l2Hits, bounds: bounds([2, 1], [4, 2]) },
  fabric: { label: "Fabric, %", miss: relative("l2_fabric_sectors", 4 * MIB), bounds: bounds([4, 2.5], [8, 4]) },
  reads: { label: "DRAM reads, %", miss: relative("dram_read_sectors", 4 * MIB), bounds: bounds([3, 1.5], [5, 2.5]) },
  writes: { label: "DRAM writes, %", miss: dramWrites, bounds: bounds([5, 2.5], [8, 4]) },
  time: { label: "Time, %", miss: relative("time_ns", 1), bounds: bounds([6, 4], [12, 6.5], [14, 8]) },
  margin: { label: "Outside the margin, %", miss: outsideMargin, bounds: bounds([20, 10]) },
};
export const EFFECT = { label: "A hint's effect, points", bounds: bounds([6, 3]) };
export const BEST_HINT = { label: "Best hint picked", bounds: bounds([95, 98], [85, 95]) };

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
  return mean(launches(trial).flatMap(({ p, m }) => miss(p, m, trial.corpus) ?? []));
}

/** @type {(results: Results, name: string) => number} */
const time = (results, name) => (results.get(name) ?? []).reduce((sum, launch) => sum + launch.time_ns, 0);

/**
 * For each group whose hints matter (over 5%): is the predicted fastest within 3% of the real fastest?
 * @param {Trial} trial
 */
export function choices({ predicted, measured, names }) {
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
 * For each hint that changes the time by over 4%, on the chip or in the model: how far the two disagree, in points of
 * the slower time.
 * @param {Trial} trial
 */
export function effects({ predicted, measured, names }) {
  return names.flatMap((name) => {
    const plain = `${name.split("--")[0]}--default`;
    if (!names.includes(plain)) return [];
    const [p, m] = [predicted, measured].map((results) => (100 * time(results, name)) / time(results, plain) - 100);
    return Math.max(Math.abs(p), Math.abs(m)) > 4 ? (100 * Math.abs(p - m)) / (100 + Math.max(m, 0)) : [];
  });
}

/**
 * The figures that are beyond their limit.
 * @param {Trial} trial
 * @param {number} slack How many times its limit an error may be.
 */
export function shortfalls(trial, slack) {
  const limit = (/** @type {typeof EFFECT} */ figure) => figure.bounds[trial.corpus][0];
  const short = Object.values(FIGURES).filter((figure) => meanError(trial, figure.miss) > slack * limit(figure));
  const picked = 100 * mean(choices(trial).map(({ right }) => Number(right)));
  return [
    ...short,
    ...(mean(effects(trial)) > slack * limit(EFFECT) ? [EFFECT] : []),
    ...(100 - picked > slack * (100 - limit(BEST_HINT)) ? [BEST_HINT] : []),
  ].map(({ label }) => `${label} (${trial.corpus})`);
}
