// The places from which dist/ must work.

import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { dist, expect, figure, guide, html, l1HitRate, test } from "./fixtures.js";
import { READ } from "./patterns.js";

const POLICY = guide.match(/^default-src .*/m)[0];
const policy = (text) => ({ "content-security-policy": text });

async function expectLive(page, within = page) {
  await expect(l1HitRate(within)).toHaveText(/^50/);
  await within.getByRole("button", { name: "Edit" }).click();
  await expect(within.locator(".cm-scroller")).toHaveCSS("display", "flex");
  await within.getByLabel("L1 for a").selectOption("l1_bypass");
  await expect(within.getByRole("textbox", { name: "Pattern" })).toContainText("hint(l1_bypass)");
  await expect(l1HitRate(within)).toHaveText(/^0/);
  expect(await page.evaluate(() => seen.violations)).toEqual([]);
}

async function expectPlayground(page) {
  await page.getByLabel("L1 for table").selectOption("l1_bypass");
  await page.waitForFunction(() => seen.results.at(-1)?.total.buffers.table.l1_load_hits === 0);
  await expect(page.getByRole("textbox", { name: "Pattern" })).toContainText("hint(l1_bypass)");
  expect(await page.evaluate(() => seen.violations)).toEqual([]);
}

test("under the documented content security policy", async ({ page, open }) => {
  await open(figure(READ), policy(POLICY));
  await expectLive(page);
});

test("from another origin, with a version in the script's address", async ({ page, host }) => {
  const cdn = await host({ "/npm/warmline@1/": dist }, { "access-control-allow-origin": "*" });
  const body = html(figure(READ), `${cdn.url}/npm/warmline@1/warmline.js?v=1`);
  const site = await host({ "/index.html": body }, policy(POLICY.replaceAll("'self'", cdn.url)));
  await page.goto(site.url);
  await expectLive(page);
  expect(await page.evaluate(() => seen.compiled)).toBe(1);
});

test("in a sandboxed frame from another origin", async ({ page, host, open }) => {
  const inner = await host({ "/index.html": html(figure(READ)), "/lib/": dist });
  await open(`<iframe src="${inner.url}" sandbox="allow-scripts allow-same-origin" width="800" height="700"></iframe>`);
  await expectLive(page, page.frameLocator("iframe"));
});

test("the playground on a sub-path, under its policy", async ({ page, host }) => {
  const site = await host({ "/a/b/": dist }, policy(`${POLICY}; ${guide.match(/`(style-src .*?)`/)[1]}`));
  await page.goto(`${site.url}/a/b/`);
  await expectPlayground(page);
});

test("the single file, alone on a disk and offline", async ({ page, context }, testInfo) => {
  const file = testInfo.outputPath("warmline.html");
  copyFileSync(join(dist, "warmline.html"), file);
  const requested = [];
  page.on("request", (request) => /^(blob|data):/.test(request.url()) || requested.push(request.url()));
  await context.setOffline(true);
  await page.goto(pathToFileURL(file).href);
  await expectPlayground(page);
  await page.getByRole("tab", { name: /code|export/i }).click();
  await expect(page.getByText("__ldcg").first()).toBeVisible();
  expect(requested).toEqual([pathToFileURL(file).href]);
});

for (const [needed, without] of [
  ["WebAssembly", POLICY.replace("'wasm-unsafe-eval'", "")],
  ["Workers", POLICY.replace("blob:", "'none'")],
]) {
  test(`says so when the host blocks ${needed}`, async ({ page, open }) => {
    await open(figure(READ), policy(without));
    await expect(page.getByRole("alert")).toContainText(needed);
    await expect(page.getByRole("group", { name: "Pattern" })).toContainText("read<<<1, N>>>(a);");
  });
}

test("a copy without the manual has no link to it", async ({ page, host }) => {
  const site = await host({ "/index.html": readFileSync(join(dist, "index.html")), "/assets/": join(dist, "assets") });
  await page.goto(site.url);
  await expectPlayground(page);
  await expect(page.getByRole("link", { name: "Manual" })).toHaveCount(0);
});
