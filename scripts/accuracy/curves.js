// Checks devices against gpu-benches' latency curves, which are not part of this repository.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { at } from "../shell.js";
import { mean, simulate } from "./corpus.js";
import { markdown } from "./tables.js";

/** @typedef {{ steps: number, mhz: number, kib: number, cycles: number }} Point */

/** `plateaus` are sizes in KiB at which a curve is level. A knee lies between each two. */
const CURVES = [
  { device: "v100", file: "v100", nodeBytes: 64, plateaus: [32, 2048, 30000] },
  { device: "v100", file: "v100", nodeBytes: 128, plateaus: [32, 2048, 30000] },
  { device: "a100", file: "a100_40", nodeBytes: 64, plateaus: [32, 2048, 33000, 140000] },
  { device: "a100-80gb", file: "a100_80", nodeBytes: 64, plateaus: [32, 2048, 33000, 140000] },
  { device: "a100-80gb", file: "a100_80", nodeBytes: 128, plateaus: [32, 2048, 33000, 140000] },
  { device: "a40", file: "a40", nodeBytes: 128, plateaus: [32, 2048, 30000] },
  { device: "l40", file: "l40", nodeBytes: 64, plateaus: [32, 2048, 180000] },
  { device: "l40", file: "l40", nodeBytes: 128, plateaus: [32, 2048, 180000] },
];

/** @type {(path: string) => Point[]} */
function read(path) {
  const lines = readFileSync(path, "utf8").split("\n");
  const rows = lines.map((line) => line.trim().split(/\s+/).map(Number)).filter((row) => row[0] > 0 && row[4] > 0);
  return rows.map(([steps, mhz, kib, , cycles]) => ({ steps, mhz, kib, cycles }));
}

/** @type {(least: number) => { prime: number, root: number }} Multiplying by `root` cycles through 1 to `prime` - 1. */
function cycle(least) {
  for (let prime = least + 1; ; prime++) {
    let divisor = 2;
    while (divisor * divisor <= prime && prime % divisor) divisor++;
    if (divisor * divisor <= prime) continue;
    for (let root = Math.ceil(prime * 0.382); root < prime; root++) {
      let length = 1;
      for (let node = root; node !== 1; node = (node * root) % prime) length++;
      if (length === prime - 1) return { prime, root };
    }
  }
}

/**
 * Runs every 16th point, and more wherever two neighbours differ by over 1%. The rest are level with those.
 * @param {string} binary
 * @param {(typeof CURVES)[number]} curve
 * @param {Point[]} points
 * @returns {Promise<Point[]>}
 */
async function predict(binary, { device, nodeBytes, plateaus }, points) {
  /** @type {number[]} */
  const cycles = [];
  let wanted = [...points.keys()].filter((index) => index % 16 === 0 || index === points.length - 1);
  while (wanted.length) {
    const constants = wanted.map((index) => {
      // On the last plateau every load misses, so one short, cold walk stands for all sizes.
      const kib = Math.min(points[index].kib, plateaus[plateaus.length - 1]);
      const far = kib < points[index].kib;
      const { prime, root } = cycle(Math.round((kib * 1024) / nodeBytes));
      return { NODES: prime, ROOT: root, STEPS: far ? 50000 : points[index].steps, LAUNCHES: far ? 1 : 2 };
    });
    const pattern = [at(`silicon/published/latency-${nodeBytes}B.pattern`), "--device", device];
    const commands = constants.map((set) => [...pattern, ...Object.entries(set).map((c) => `--set=${c.join("=")}`)]);
    for (const [n, launches] of (await simulate(binary, commands)).entries()) {
      const time = launches[launches.length - 1].time_ns;
      cycles[wanted[n]] = (time * points[wanted[n]].mhz) / 1000 / constants[n].STEPS;
    }
    const known = Object.keys(cycles).map(Number);
    wanted = known.slice(1).flatMap((high, n) => {
      const low = known[n];
      return high > low + 1 && Math.abs(cycles[high] / cycles[low] - 1) > 0.01 ? [(low + high) >> 1] : [];
    });
  }
  for (const index of points.keys()) cycles[index] ??= cycles[index - 1];
  return points.map((point, index) => ({ ...point, cycles: cycles[index] }));
}

/** @type {(points: Point[], cycles: number) => string} The size at which a curve first reaches a latency. */
function crossing(points, cycles) {
  const index = points.findIndex((point) => point.cycles >= cycles);
  const [low, high] = [points[index - 1], points[index]];
  const kib = low.kib + ((high.kib - low.kib) * (cycles - low.cycles)) / (high.cycles - low.cycles);
  return kib < 1024 ? `${kib.toFixed(0)} KiB` : `${(kib / 1024).toFixed(1)} MiB`;
}

/**
 * @param {string} binary
 * @param {string} folder Holds latency-64B/ and latency-128B/.
 */
export async function curveTable(binary, folder) {
  const rows = [["Device", "Curve", "Points", "Mean error", "Knees, measured", "Knees, predicted"]];
  for (const curve of CURVES) {
    const measured = read(join(folder, `latency-${curve.nodeBytes}B`, `${curve.file}.txt`));
    const predicted = await predict(binary, curve, measured);
    const error = mean(measured.map((point, index) => Math.abs(predicted[index].cycles / point.cycles - 1)));
    const levels = curve.plateaus.map((kib) => measured.find((point) => point.kib >= kib)?.cycles ?? Number.NaN);
    const halfway = levels.slice(1).map((level, index) => (level + levels[index]) / 2);
    const knees = [measured, predicted].map((points) => halfway.map((cycles) => crossing(points, cycles)).join(", "));
    rows.push([
      `\`${curve.device}\``,
      `${curve.nodeBytes} B`,
      `${measured.length}`,
      `${(100 * error).toFixed(1)}%`,
      ...knees,
    ]);
  }
  return markdown(rows);
}
