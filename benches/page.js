// The playground as a reader feels it, on the opening example and on ten times its size.

import { at } from "../scripts/shell.js";
import { gzippedBytes, serve } from "../tests/embed/server.js";
import { median, printTable } from "./table.js";

/** Even, so that each edit ends undone. */
const ROUNDS = 4;

/** Runs in the page. `timing` follows what happens after the last key, click or change, or else after navigation. */
function stopwatch() {
  let beat = 0;
  const restart = (start) => {
    window.timing = { start, blocked: 0 };
    beat = start;
  };
  restart(0);
  for (const type of ["keydown", "input", "click"]) {
    addEventListener(type, (event) => timing.done && restart(event.timeStamp), { capture: true });
  }

  function look() {
    const now = performance.now();
    if (beat) timing.blocked = Math.max(timing.blocked, now - beat);
    beat = now;
    const app = document.querySelector("warmline-playground")?.shadowRoot?.querySelector(".app");
    const busy = app?.querySelector("progress");
    // The last run's charts stay up while the next one starts. Its own are labelled until it ends.
    const labelled = /So far|Estimate/.test(app?.querySelector(".status")?.textContent);
    const fresh = !busy || labelled || app.querySelector("svg.curves circle");
    if (timing.done || !fresh || !app?.querySelector(".results .card") || app.querySelector(".results p.empty")) return;
    timing.first ??= now - timing.start;
    if (!busy) timing.done = now - timing.start;
  }
  setInterval(look, 4);
}

async function timed(page, action) {
  await action();
  return (
    await page.waitForFunction(() => timing.done && timing, null, { timeout: 300_000, polling: 100 })
  ).jsonValue();
}

const tab = (name) => (page) => page.getByRole("tab", { name }).click();

const EDITS = {
  Typing: (page) => page.getByRole("textbox", { name: "Pattern" }).press("Space"),
  "A hint": (page, round) => page.getByLabel("L1 for table").selectOption(round % 2 ? "default" : "l1_bypass"),
  "A slider": (page, round) =>
    page.getByRole("slider", { name: "TABLE_KB" }).press(round % 2 ? "ArrowLeft" : "ArrowRight"),
};
const PANELS = {
  "Why it missed": tab(/why/i),
  Export: tab(/code|export/i),
  Sweep: tab("Sweep"),
  Advice: tab("Advise"),
};

/** The median times, and the longest block of all. */
function cells(timings) {
  const [first, done, blocked] = ["first", "done", "blocked"].map((key) => timings.map((timing) => timing[key]));
  return [median(first), median(done), Math.max(...blocked)].map((time) => Math.round(time).toLocaleString("en"));
}

async function features(browser, scale) {
  const page = await browser.newPage();
  await page.addInitScript(stopwatch);
  const rows = { "Start-up": cells([await timed(page, () => page.goto("."))]) };
  if (scale > 1) {
    const field = page.getByLabel("Value of N", { exact: true });
    await field.evaluate((input, scale) => {
      input.value *= scale;
      input.dispatchEvent(new Event("change"));
    }, scale);
    await page.waitForTimeout(1000);
    rows["Start-up"] = cells([await timed(page, () => page.reload())]);
  }
  for (const [name, edit] of Object.entries(EDITS)) {
    const timings = [];
    for (let round = 0; round < ROUNDS; round++) timings.push(await timed(page, () => edit(page, round)));
    rows[name] = cells(timings);
  }
  for (const [name, open] of Object.entries(PANELS)) rows[name] = cells([await timed(page, () => open(page))]);
  await page.close();
  return rows;
}

/** The kilobytes that an embed downloads before its first chart. */
async function download(browser, attributes) {
  const body = `<script type="module" src="warmline.js"></script><warmline-playground ${attributes}>`;
  const site = await serve({ "/embed.html": body, "/examples/": at("examples"), "/": at("dist") });
  const page = await browser.newPage();
  await page.goto(`${site.url}/embed.html`);
  await page.locator("[data-figure]").first().waitFor();
  await page.close();
  site.close();
  const bytes = (ending) => gzippedBytes(site.served.filter(({ path }) => path.endsWith(ending)));
  return [".wasm", ".js", ""].map((ending) => Math.round(bytes(ending) / 1000));
}

export async function page(browser) {
  const [usual, large] = [await features(browser, 1), await features(browser, 10)];
  const head = ["", "First chart", "Finished", "Longest block", "10x: first chart", "Finished", "Longest block"];
  const rows = Object.keys(usual).map((name) => [name, ...usual[name], ...large[name]]);
  printTable("The page, in milliseconds", head, rows);
  printTable(
    "KB gzipped before an embed's first chart",
    ["", "WebAssembly", "JavaScript", "All"],
    [
      ["With a snapshot", ...(await download(browser, 'example="lookup"'))],
      ["Without", ...(await download(browser, 'src="examples/lookup.pattern"'))],
    ],
  );
}
