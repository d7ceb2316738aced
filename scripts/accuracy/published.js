// Single figures that others have published, beside the model's.

import { at } from "../shell.js";
import { mean, simulate } from "./corpus.js";
import { markdown } from "./tables.js";

/** @typedef {import("./corpus.js").Counters[]} Launches */
/** @typedef {{ runs: string[], read: (...runs: Launches[]) => string }} Reading Each run is a pattern and its options. */

const percent = (/** @type {number} */ share) => `${Math.round(100 * share)}%`;

/** @type {(run: string) => Reading} */
const time = (run) => ({
  runs: [`${run} --device=ascend-a2`],
  read: ([launch]) => `${Math.round(launch.time_ns / 1000)} µs`,
});

/** @type {(mib: number) => Reading} */
const laterHits = (mib) => ({
  runs: [`examples/ascend-capacity --set=MB=${mib}`],
  read: (launches) => percent(mean(launches.slice(1).map((pass) => pass.l2_read_hits / pass.l2_read_sectors))),
});

/** @type {(kib: number) => Reading} */
const refetched = (kib) => ({
  runs: [`silicon/published/same-buffer --device=a100-80gb --set=KB=${kib}`],
  read: ([first, second]) => percent(second.dram_read_sectors / first.dram_read_sectors),
});

/** @type {(mib: number, ratio: number) => Reading} */
const speedUp = (mib, ratio) => ({
  runs: ["--set=SET_ASIDE_MB=0", `--hint=hot=l2_persist(${ratio})`].map(
    (choice) => `silicon/published/persistence --device=a100 --set=HOT_MB=${mib} ${choice}`,
  ),
  read: ([plain], [hinted]) => `${(plain.time_ns / hinted.time_ns).toFixed(2)} times`,
});

/** @type {[experiment: string, published: string, fitted: boolean, Reading][]} */
const EXPERIMENTS = [
  ["A100: 20 MiB persists in 30", "up to 1.5 times", true, speedUp(20, 1)],
  ["A100: 30 MiB persists in 30", "up to 1.5 times", false, speedUp(30, 1)],
  ["A100: 50 MiB persists in 30", "about 0.9 times", true, speedUp(50, 1)],
  ["A100: the same with a hit ratio of 0.4", "no loss", true, speedUp(50, 0.4)],
  ["A100: 19 MiB that all SMs read, refetched", "0%", false, refetched(19456)],
  ["A100: 22 MiB, refetched", "87%", false, refetched(22764)],
  ["A100: 26 MiB, refetched", "100%", false, refetched(26632)],
  ["Atlas A2: add", "264 µs", true, time("examples/ascend-add --hint=x=default --hint=y=default")],
  ["Atlas A2: add, inputs disabled", "188 µs", true, time("examples/ascend-add")],
  [
    "Atlas A2: add, single buffered",
    "269 µs",
    false,
    time("silicon/published/ascend-add --set=CORES=48 --set=TILE=16384"),
  ],
  ["Atlas A2: the same in tiles of 8 KiB", "307 µs", false, time("silicon/published/ascend-add --set=CORES=48")],
  ["Atlas A2: the same on one core", "6910 µs", true, time("silicon/published/ascend-add")],
  ["Atlas A2: four passes over 288 MiB", "828 µs", true, time("examples/ascend-tiling --set=STRIPS=1")],
  ["Atlas A2: the same in four strips", "366 µs", true, time("examples/ascend-tiling --set=STRIPS=4")],
  ["Atlas A2: one pass, tiles of 64 x 1024", "216 µs", false, time("silicon/published/ascend-read")],
  ["Atlas A2: tiles of 64 x 64", "234 µs", false, time("silicon/published/ascend-read --set=COLUMNS=64")],
  ["Atlas A2: tiles of 1 x 64", "565 µs", true, time("silicon/published/ascend-read --set=COLUMNS=64 --set=ROWS=1")],
  ["Atlas A2: hits on rereading 160 MiB", "100%", true, laterHits(160)],
  ["Atlas A2: 192 MiB", "69 to 70%", true, laterHits(192)],
  ["Atlas A2: 224 MiB", "21%", true, laterHits(224)],
  ["Atlas A2: 256 MiB", "0%", true, laterHits(256)],
];

/** @param {string} binary */
export async function publishedTable(binary) {
  const rows = [["Experiment", "Published", "Predicted", "Fitted to it"]];
  for (const [experiment, published, fitted, { runs, read }] of EXPERIMENTS) {
    const commands = runs.map((run) => run.split(" ")).map(([name, ...args]) => [at(`${name}.pattern`), ...args]);
    rows.push([experiment, published, read(...(await simulate(binary, commands))), fitted ? "yes" : "no"]);
  }
  return markdown(rows);
}
