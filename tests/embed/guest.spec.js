// How embeds behave in somebody else's page.

import { expect, figure, l1HitRate, test } from "./fixtures.js";
import { ENDLESS, READ } from "./patterns.js";
import { gzippedBytes } from "./server.js";

const seen = (page) => page.evaluate(() => window.seen);
const SPACER = '<div style="height: 3000px"></div>';

async function expectQuiet(page) {
  await page.waitForTimeout(300);
  const { received } = await seen(page);
  await page.waitForTimeout(400);
  expect((await seen(page)).received).toBe(received);
}

test("the model stays under 750 KB, and the editor waits for an edit", async ({ page, open }) => {
  const { served } = await open(figure(READ));
  await expect(l1HitRate(page)).toHaveText(/^50/);
  expect(gzippedBytes(served.filter(({ path }) => path.endsWith(".wasm")))).toBeLessThanOrEqual(750_000);
  const hasEditor = () => served.some(({ body }) => body.includes("cm-content") && body.includes("cm-scroller"));
  expect(hasEditor()).toBe(false);

  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByRole("textbox", { name: "Pattern" }).fill(READ.replace("N - 1 - i]", "i]; y = a[i]; y = a[i]"));
  await expect(l1HitRate(page)).toHaveText(/^75/);
  expect(hasEditor()).toBe(true);
});

test("twenty share one module and one pool, and those off screen wait", async ({ page, open }) => {
  const { served } = await open(Array(20).fill(figure(READ)).join(SPACER));
  const figures = await page.locator("warmline-playground").all();
  await expect(l1HitRate(figures[0])).toHaveText(/^50/);
  await expectQuiet(page);
  expect((await seen(page)).sent).toEqual(["start", "run"]);

  await page.evaluate(() => {
    for (const spacer of document.querySelectorAll("body > div")) spacer.remove();
  });
  await page.setViewportSize({ width: 800, height: 12_000 });
  for (const each of figures) await expect(l1HitRate(each)).toHaveText(/^50/);
  const { compiled, workers, results } = await seen(page);
  expect([compiled, results.length]).toEqual([1, 20]);
  expect(workers).toBeLessThanOrEqual(await page.evaluate(() => navigator.hardwareConcurrency));
  expect(served.filter(({ path }) => path.includes(".wasm"))).toHaveLength(1);
});

test("a run stops off screen, resumes on screen, and ends with its element", async ({ page, open }) => {
  await open(figure(ENDLESS) + SPACER);
  await expect(l1HitRate(page)).toBeVisible();
  await page.evaluate(() => scrollTo(0, 3000));
  await expect.poll(async () => (await seen(page)).sent).toContain("cancel");
  await expectQuiet(page);

  const { received } = await seen(page);
  await page.evaluate(() => scrollTo(0, 0));
  await expect.poll(async () => (await seen(page)).received).toBeGreaterThan(received + 2);
  await page.locator("warmline-playground").evaluate((element) => element.remove());
  await expectQuiet(page);
});

test("a removed element's memory is used again", async ({ page, open }) => {
  await page.addInitScript(() => Object.defineProperty(navigator, "hardwareConcurrency", { value: 1 }));
  await open("<main></main>");
  const sizes = [];
  for (let round = 0; round < 12; round++) {
    await page.locator("main").evaluate((main, markup) => main.setHTMLUnsafe(markup), figure(ENDLESS));
    await expect(l1HitRate(page)).toBeVisible();
    sizes.push(await page.workers()[0].evaluate(() => self.memory.buffer.byteLength));
  }
  // A removal and an estimate can each overlap a run. Leaking would take 12 runs' worth.
  expect(sizes.at(-1)).toBeLessThan(4 * sizes[0]);
});

test("a worker that dies is replaced", async ({ page, open }) => {
  await open("");
  await page.evaluate(async (source) => {
    window.simulate = (await import("/lib/warmline.js")).simulate;
    await new Promise((onPartial) => {
      window.outcome = simulate(source, { estimate: false, onPartial }).catch(({ name, reason }) => [name, reason]);
    });
  }, ENDLESS);
  await page.workers()[0].evaluate(() => setTimeout(() => self.dispatchEvent(new MessageEvent("message"))));
  expect(await page.evaluate(() => outcome)).toEqual(["EngineError", "crashed"]);
  expect((await page.evaluate((source) => simulate(source), READ)).total.counters.load_requests).toBe(64);
});

test("the host's address, storage, scroll, focus and head stay as they were", async ({ page, open }) => {
  const origins = new Set();
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  const { url } = await open(`<input autofocus aria-label="Search">${figure(READ)}${SPACER}`);
  await expect(l1HitRate(page)).toHaveText(/^50/);
  await page.getByLabel("L1 for a").selectOption("l1_bypass");
  await expect(l1HitRate(page)).toHaveText(/^0/);
  await expect(page.getByLabel("Search")).toBeFocused();
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByRole("textbox", { name: "Pattern" }).press("Enter");

  const state = await page.evaluate(async () => ({
    address: location.href,
    stored: localStorage.length + sessionStorage.length + document.cookie.length + (await indexedDB.databases()).length,
    scrolled: scrollY,
    head: document.head.children.length,
    sheets: document.styleSheets.length + document.adoptedStyleSheets.length,
    isolated: crossOriginIsolated,
  }));
  expect(state).toEqual({ address: `${url}/`, stored: 0, scrolled: 0, head: 2, sheets: 0, isolated: false });
  expect([...origins]).toEqual([url]);
});

test("the host's styles stay out, and its theme is followed", async ({ page, open }) => {
  const loud = "body { font: italic 40px serif; letter-spacing: 9px; text-transform: uppercase } p { display: none }";
  await open(`<style>${loud} .dark { color: #eee; background: #111 }</style>${figure(READ)}`);
  const answer = page.getByRole("status");
  await expect(answer).toBeVisible();
  await expect(answer).toHaveCSS("font-style", "normal");
  await expect(answer).toHaveCSS("letter-spacing", "normal");
  await expect(answer).toHaveCSS("text-transform", "none");

  await expect(page.locator(".app")).toHaveAttribute("data-theme", "light");
  await page.evaluate(() => document.documentElement.classList.add("dark"));
  await expect(page.locator(".app")).toHaveAttribute("data-theme", "dark");
});

test("the pattern can come from a file or an example, on a chosen device", async ({ page, open }) => {
  const tag = (attributes) => `<warmline-playground panels="answer" ${attributes}></warmline-playground>`;
  const body = tag('src="read.pattern" device="h100"') + tag('example="lookup"') + tag('src="missing.pattern"');
  await open(body, {}, { "/read.pattern": READ });
  await expect(page.getByRole("alert")).toContainText("missing.pattern");
  const summary = async () => (await seen(page)).results.map((run) => `${run.launches[0].kernel} ${run.device}`).sort();
  await expect.poll(summary).toEqual(["lookup h200", "read h100"]);
});

test("the link opens the same state in the playground", async ({ page, open }) => {
  await open(figure(READ));
  const link = page.getByRole("link", { name: "Open in playground" });
  await expect(link).toHaveAttribute("href", /#./);
  const before = await link.getAttribute("href");
  await page.getByLabel("L1 for a").selectOption("l1_bypass");
  await expect(link).not.toHaveAttribute("href", before);
  await page.goto(await link.getAttribute("href"));
  await expect(page.getByLabel("L1 for a")).toHaveValue("l1_bypass");
  await expect(l1HitRate(page)).toHaveText(/^0/);
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });
  test("the code still reads", async ({ page, open }) => {
    await open(figure(READ));
    await expect(page.getByText("read<<<1, N>>>(a);")).toBeVisible();
  });
});

test("it has a readable width in any kind of box, and fits a phone", async ({ page, open }) => {
  const boxes = [
    "flex",
    "flex; flex-direction: column; align-items: center",
    "grid; place-items: center",
    "inline-block",
    "table",
    "block; float: left",
  ];
  await open(boxes.map((box) => `<div style="display: ${box}">${figure(READ, 'panels="answer"')}</div>`).join(""));
  const widths = () => page.locator(".app").evaluateAll((apps) => apps.map((app) => app.offsetWidth));
  await expect(page.locator(".app")).toHaveCount(boxes.length);
  expect(Math.min(...(await widths()))).toBeGreaterThan(700);
  await page.setViewportSize({ width: 360, height: 640 });
  expect(new Set(await widths())).toEqual(new Set([360 - 16]));
});

test("a misspelt attribute is named, and the figure still shows", async ({ page, open }) => {
  await open(figure(READ, 'panels="hit" sliders="M" theme="drak"'));
  await expect(l1HitRate(page)).toHaveText(/^50/);
  await expect(page.getByRole("alert")).toContainText(
    /panels attribute: hit\..*hits.*drak.*sliders attribute: M\. Choose from N/,
  );
});

for (const file of ["*.wasm", "read.pattern", "connect-*.js", "counters-*.js"]) {
  test(`a failed download of ${file} can be tried again`, async ({ page, open }) => {
    await page.route(`**/${file}`, (route) => route.fulfill({ status: 404 }), { times: 1 });
    await open(figure("", 'src="read.pattern" panels="counters"'), {}, { "/read.pattern": READ });
    await page.getByRole("button", { name: "Try again" }).click();
    await expect(page.getByRole("table").first()).toContainText("L1 hit rate50%");
  });
}

test("a dropped connection is tried again unasked", async ({ page, open }) => {
  await page.route("**/*.wasm", (route) => route.abort(), { times: 1 });
  await open(figure(READ));
  await expect(l1HitRate(page)).toHaveText(/^50/);
});

test("the link opens the playground at the embed's panel", async ({ page, open }) => {
  await open(figure(READ, 'panels="counters"'));
  const link = page.getByRole("link", { name: "Open in playground" });
  await expect(link).toHaveAttribute("href", /#./);
  await page.goto(await link.getAttribute("href"));
  await expect(page.getByRole("tab", { selected: true })).toHaveText("Counters");
});
