// Runs far beyond the usual size: a worker's memory, and how soon an estimate comes.

import { spy } from "../tests/embed/spy.js";
import { native, pattern } from "./hosts.js";
import { ms, printTable } from "./table.js";

const RUNS = [
  ["Stream 256 MiB", "stream-float4", {}],
  ["8 Mi random accesses to 64 GiB", "huge-buffer", {}],
  ["The same, with `explain`", "huge-buffer", { explain: true }],
  ["A naive 2048-cube matrix product, estimated", "matmul", { estimate: true }],
  ["Stream 16 GiB, estimated", "stream-float4", { estimate: true, set: { N: 2 ** 30 } }],
];

export async function large(browser) {
  const rows = [];
  for (const [title, name, options] of RUNS) {
    const { page, run } = await browser.blank((page) => page.addInitScript(spy));
    const { seconds } = await run(pattern(name), options);
    // WebAssembly's memory never shrinks, so this is its peak.
    const bytes = await page.workers()[0].evaluate(() => self.memory.buffer.byteLength);
    rows.push([title, ms(native(pattern(name), options).seconds), ms(seconds), Math.ceil(bytes / 2 ** 20)]);
    await page.close();
  }
  printTable("Large runs", ["", "Native, ms", "Browser, ms", "Worker's memory, MiB"], rows);
}
