// Embeds that draw from a stored result.

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { at, executable } from "../../scripts/shell.js";
import { expect, figure, l1HitRate, test } from "./fixtures.js";
import { READ } from "./patterns.js";
import { gzippedBytes } from "./server.js";

const snapshotOf = (input, ...flags) =>
  String(execFileSync(executable("debug"), ["snapshot", "-", ...flags], { input }));
const hasModel = ({ served }) => served.some(({ path }) => path.endsWith(".wasm"));
const STORED = 'snapshot="read.json"';

/** Holds the module back until the returned function is called. */
async function delayModel(page) {
  let arrive;
  const arrival = new Promise((resume) => (arrive = resume));
  await page.route("**/*.wasm", (route) => arrival.then(() => route.continue()));
  return arrive;
}

test("the first chart comes within 50 KB, and the model with the first touch", async ({ page, open }) => {
  const site = await open(figure(READ, STORED), {}, { "/read.json": snapshotOf(READ) });
  await expect(l1HitRate(page)).toHaveText(/^50/);
  await expect(page.getByRole("link", { name: "Open in playground" })).toHaveAttribute("href", /#./);
  expect(gzippedBytes(site.served)).toBeLessThanOrEqual(50_000);

  await page.getByLabel("L1 for a").focus();
  await expect.poll(() => hasModel(site)).toBe(true);
  await page.getByLabel("L1 for a").selectOption("l1_bypass");
  await expect(l1HitRate(page)).toHaveText(/^0/);
  await expect(page.getByRole("status")).toContainText("L1 bypass on a");
});

test("every example has its snapshot built in, for each panel that needs no model", async ({ page, open }) => {
  const ids = readdirSync(at("examples")).flatMap((name) => name.match(/(.*)\.pattern$/)?.[1] ?? []);
  const panels = "question code device hints sliders answer memory hits latency";
  const site = await open(
    ids.map((id) => `<warmline-playground example="${id}" panels="${panels}"></warmline-playground>`).join(""),
  );
  await expect(page.getByRole("group", { name: "Hit rates", exact: true })).toHaveCount(ids.length);
  await expect(page.locator(".question")).toHaveCount(ids.length);
  await expect(page.locator(".time")).toHaveCount(ids.length);
  expect(hasModel(site)).toBe(false);
});

test("what the reader does while the model is on its way is not lost", async ({ page, open }) => {
  const arrive = await delayModel(page);
  await open(figure(READ, `${STORED} sliders="N"`), {}, { "/read.json": snapshotOf(READ) });
  await page.getByLabel("L1 for a").selectOption("l1_bypass");
  await page.getByLabel("L2 for a").selectOption("l2_evict_first");
  await page.getByLabel("Value of N").fill("512");
  await page.getByRole("button", { name: "Edit" }).click();
  await expect(page.getByText("Loading the simulator…")).toBeVisible();
  await expect(page.getByLabel("L1 for a")).toHaveValue("l1_bypass");
  arrive();
  await expect(page.getByRole("textbox", { name: "Pattern" })).toContainText(
    /N = 512;.*hint\(l1_bypass, l2_evict_first\)/,
  );
  await expect(l1HitRate(page)).toHaveText(/^0/);
});

test("if the model does not arrive the charts stay, and the next touch tries again", async ({ page, open }) => {
  await page.route("**/*.wasm", (route) => route.fulfill({ status: 404 }));
  await open(figure(READ, STORED), {}, { "/read.json": snapshotOf(READ) });
  await page.getByLabel("L1 for a").selectOption("l1_bypass");
  await expect(page.getByRole("alert")).toContainText("status 404");
  await expect(page.getByLabel("L1 for a")).toHaveValue("default");
  await page.unroute("**/*.wasm");
  await page.getByLabel("L1 for a").selectOption("l1_bypass");
  await expect(l1HitRate(page)).toHaveText(/^0/);
  await expect(page.getByRole("alert")).toBeHidden();
});

const BYPASSED = READ.replace("a[N];", "a[N] hint(l1_bypass);");
const unfit = {
  "other text": () => snapshotOf(BYPASSED),
  "another device": () => snapshotOf(READ, "--device", "v100"),
  "another model": () => JSON.stringify({ ...JSON.parse(snapshotOf(BYPASSED)), asked_source: READ, model: "0.0.1" }),
  "something else": () => "<!doctype html>",
};
for (const [what, make] of Object.entries(unfit)) {
  test(`a snapshot of ${what} is never shown`, async ({ page, open }) => {
    const site = await open(figure(READ, STORED), {}, { "/read.json": make() });
    await expect(l1HitRate(page)).toHaveText(/^50/);
    const results = await page.evaluate(() => seen.results.map((run) => [run.device, run.total.counters.l1_load_hits]));
    expect(results).toEqual([["h200", 128]]);
    expect(hasModel(site)).toBe(true);
  });
}

test("a snapshot of text as Windows saves it, on a chosen device, equals the model's report", async ({
  page,
  open,
}) => {
  const source = `// 缓存 😀\n${READ}`;
  const stored = snapshotOf(`\uFEFF${source.replaceAll("\n", "\r\n")}`, "--device", "h100");
  const site = await open(figure(source.trim(), `${STORED} device="h100"`), {}, { "/read.json": stored });
  await expect(page.getByRole("status")).toContainText("H100");
  expect(hasModel(site)).toBe(false);
  const shown = await page.getByRole("group", { name: "Pattern" }).textContent();
  const fresh = await page.evaluate(async (text) => (await import("/lib/warmline.js")).simulate(text), shown);
  expect(await page.evaluate(() => seen.results)).toEqual([fresh]);
});

test("alone, a snapshot brings its text and its files, and a deeper panel loads the model", async ({
  page,
  open,
}, testInfo) => {
  const folder = testInfo.outputPath("files");
  mkdirSync(folder);
  writeFileSync(`${folder}/offset.h`, "__device__ int mirrored(int i) { return 1023 - i; }\n");
  const source = `#include "offset.h"\n${READ.replace("N - 1 - i", "mirrored(i)")}`;
  const body = `<warmline-playground ${STORED} panels="hits why"></warmline-playground>`;
  await open(body, {}, { "/read.json": snapshotOf(source, "-I", folder) });
  await expect(l1HitRate(page)).toHaveText(/^50/);
  await expect.poll(() => page.evaluate(() => seen.results.at(-1).explanation)).toBeTruthy();
});
