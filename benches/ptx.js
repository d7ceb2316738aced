// PTX in the browser: each kernel beside its source twin, and a large module on the page.

import { readFileSync } from "node:fs";
import { at } from "../scripts/shell.js";
import { linkTo } from "../tests/page/playground.js";
import { corpus } from "./corpus.js";
import { ms, printTable, summary } from "./table.js";

const ROUNDS = 2;

/** The two take turns, so that a slow spell of the machine falls on both. */
async function timeTwins(browser, twins) {
  const best = [Infinity, Infinity];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, { source, options, files }] of twins.entries()) {
      best[index] = Math.min(best[index], (await browser.worker(source, { ...options, files })).seconds);
    }
  }
  return { name: twins[0].name, ratio: best[1] / best[0] };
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

export async function ptx(browser) {
  const [compiled, runs] = [corpus("compiled"), []];
  for (const source of corpus("source")) {
    const twin = compiled.find(({ name }) => name === `nvcc_${source.name}`);
    if (twin) runs.push(await timeTwins(browser, [source, twin]));
  }
  const ratios = summary(
    runs,
    ({ ratio }) => ratio,
    (ratio) => ratio.toFixed(1),
  );
  printTable(
    "PTX in the browser",
    ["", "Median", "The three worst"],
    [
      ["Times as long as its source", ...ratios],
      ["First chart of a 1 MB module, ms", ms(await largeModule(browser)), ""],
    ],
  );
}
