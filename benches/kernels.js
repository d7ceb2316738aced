// The compiled and source corpora through each interface, and a large module on the page.

import { readFileSync } from "node:fs";
import { at } from "../scripts/shell.js";
import { spy } from "../tests/embed/spy.js";
import { linkTo } from "../tests/page/playground.js";
import { corpus } from "./corpus.js";
import { native, node } from "./hosts.js";
import { median, ms, printTable } from "./table.js";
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

/** The median, and the three largest by name. */
function summary(runs, read, format) {
  const sorted = runs.filter(read).sort((a, b) => read(b) - read(a));
  const largest = sorted.slice(0, 3).map((run) => `\`${run.name}\` ${format(read(run))}`);
  return [format(median(sorted.map(read))), largest.join(", ")];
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

/** Runs in the page: the milliseconds from the choice of a file to a figure. */
async function untilFirstChart() {
  const app = document.querySelector("warmline-playground").shadowRoot;
  const { timeStamp } = await new Promise((resume) => app.addEventListener("change", resume, { capture: true }));
  while (!app.querySelector("[data-figure]")) await new Promise((resume) => setTimeout(resume, 4));
  return performance.now() - timeStamp;
}

/** From adding a module of 1 MB, with one entry launched, to the first chart. */
async function largeModule(browser) {
  const text = readFileSync(at("examples/decode-gemm.ptx"), "utf8");
  const [, entry, name] = text.match(/(\.visible \.entry (\w+).*?\n\}\n)/s);
  const copies = Array.from({ length: Math.ceil(1e6 / entry.length) }, (_, copy) => entry.replaceAll(name, `k${copy}`));
  const page = await browser.newPage();
  await page.goto(`.${linkTo({ source: readFileSync(at("examples/decode-gemm.pattern"), "utf8") }).slice(1)}`);
  await page.locator(".problem").first().waitFor();
  const file = { name: "decode-gemm.ptx", mimeType: "text/plain", buffer: Buffer.from(text + copies.join("")) };
  const elapsed = page.evaluate(untilFirstChart);
  await page.locator("input[multiple]").setInputFiles(file);
  const seconds = (await elapsed) / 1000;
  await page.close();
  return seconds;
}

export async function kernels(browser) {
  const all = {};
  for (const name of ["compiled", "source"]) {
    const patterns = new Set();
    all[name] = [];
    for (const one of corpus(name)) {
      all[name].push(await timeCase(browser, one, !patterns.has(one.pattern)));
      patterns.add(one.pattern);
    }
    printCorpus(name, all[name]);
  }
  const twin = ({ name }) => all.compiled.find((run) => run.name === `nvcc_${name}`);
  const ratio = (run) => twin(run)?.times.Browser / run.times.Browser;
  printTable(
    "PTX in the browser",
    ["", "Median", "The three worst"],
    [
      ["Times as long as its source", ...summary(all.source, ratio, (value) => value.toFixed(1))],
      ["First chart of a 1 MB module, ms", ms(await largeModule(browser)), ""],
    ],
  );
}
