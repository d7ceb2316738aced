// The compiled and source corpora through each interface.

import { spy } from "../tests/embed/spy.js";
import { corpus } from "./corpus.js";
import { native, node } from "./hosts.js";
import { ms, printTable, summary } from "./table.js";
import { tenfold } from "./tenfold.js";

const WARM_UP = "__global__ void nothing() {} nothing<<<1, 1>>>();";

async function timeCase(browser, one, isFirstOfPattern) {
  const options = { ...one.options, files: one.files };
  const { page, run } = await browser.blank((page) => page.addInitScript(spy));
  // The first run starts the worker.
  await run(WARM_UP, {});
  const plain = native(one.source, one.options, one.folder);
  const timesOf = async (source, onCommandLine, suffix) => ({
    [`Command line${suffix}`]: onCommandLine,
    [`Node${suffix}`]: (await node(source, options)).seconds,
    [`Browser${suffix}`]: (await run(source, options)).seconds,
  });
  const times = await timesOf(one.source, plain.seconds, "");
  const bytes = await page.workers()[0].evaluate(() => self.memory.buffer.byteLength);
  const larger = isFirstOfPattern && tenfold(one, plain);
  if (larger) Object.assign(times, await timesOf(larger.source, larger.seconds, ", 10x"));
  await page.close();
  return { name: one.name, times, mebibytes: Math.ceil(bytes / 2 ** 20), grew: larger?.grew };
}

function printCorpus(name, runs) {
  const rows = Object.keys(runs[0].times).map((host) => [
    `${host}, ms`,
    ...summary(runs, (run) => run.times[host], ms),
  ]);
  rows.push(["Worker's memory, MiB", ...summary(runs, (run) => run.mebibytes, String)]);
  const [grown, repeated] = [true, false].map((grew) => runs.filter((run) => run.grew === grew).length);
  const title = `The ${runs.length} ${name} cases (10x: ${grown} with larger grids, ${repeated} repeated)`;
  printTable(title, ["", "Median", "The three worst"], rows);
}

export async function kernels(browser) {
  for (const name of ["compiled", "source"]) {
    const [patterns, runs] = [new Set(), []];
    for (const one of corpus(name)) {
      runs.push(await timeCase(browser, one, !patterns.has(one.pattern)));
      patterns.add(one.pattern);
    }
    printCorpus(name, runs);
  }
}
