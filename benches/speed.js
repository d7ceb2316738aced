// warmline against pycachesim, on the same reads.

import { needPython } from "../scripts/setup.js";
import { fail, output } from "../scripts/shell.js";
import { command, native, node, pattern } from "./hosts.js";
import { printTable } from "./table.js";

const ROUNDS = 5;
const WORKLOADS = {
  "stream-float4": "Stream 256 MiB, `float4` a lane",
  "loop-float4": "Loop 16 MiB x 16, `float4` a lane",
  "stream-float": "Stream 256 MiB, `float` a lane",
  "random-float": "8 Mi random floats in 128 MiB",
};

/** From text to report, so without the time that Node takes to start any process. */
function nativeAlone(source) {
  const spawning = Math.min(...[0, 1, 2].map(() => command("--version", "").seconds));
  const { seconds, report } = native(source);
  return { seconds: seconds - spawning, report };
}

export async function speed(browser) {
  const python = needPython("pycachesim==0.3.1", "numpy");
  const rows = [];
  for (const [name, title] of Object.entries(WORKLOADS)) {
    // The hosts take turns, so that a slow spell of the machine falls on all of them.
    const best = [0, 0, 0, 0];
    for (let round = 0; round < ROUNDS; round++) {
      const printed = output([python, "benches/baseline.py", name]) || fail("pycachesim did not run.");
      const [sectors, seconds] = printed.split(" ").map(Number);
      best[0] = Math.max(best[0], sectors / seconds);
      for (const [index, host] of [nativeAlone, node, browser.worker].entries()) {
        const { seconds, report } = await host(pattern(name));
        const read = report.total.counters.l1_load_sectors;
        if (report.estimated || Math.abs(read / sectors - 1) > 1e-3) fail(`${name}: ${read} sectors, not ${sectors}.`);
        best[index + 1] = Math.max(best[index + 1], read / seconds);
      }
    }
    const cell = (rate, host) => (rate / 1e6).toFixed(1) + (host ? ` (${(rate / best[0]).toFixed(1)}x)` : "");
    rows.push([title, ...best.map(cell)]);
  }
  printTable("Million sectors a second", ["Workload", "pycachesim", "Native", "Node", "Chromium worker"], rows);
}
