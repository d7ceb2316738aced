import { expect, MATRIX_PRODUCT, REUSE, test } from "./playground.js";

test("a long run is estimated, labelled and refined, and can be stopped", async ({ page, playground }) => {
  await playground.open(MATRIX_PRODUCT);
  await expect(playground.badge("Partial")).toBeVisible();
  await expect(playground.badge("Estimate")).toBeVisible({ timeout: 50_000 });
  await expect(page.locator(".status")).toContainText("refining");
  // 2048^3 / 32 requests to each of a and b, of two sectors each.
  await expect(playground.figure("bytes.l1_to_sm")).toHaveText("32 GiB");
  await playground.button("Stop").click();
  await expect(page.locator(".status")).toContainText("Stopped at");
  await expect(playground.badge("Estimate")).toBeVisible();
});

test("an edit drops the stale run, and the result is announced", async ({ page, playground }) => {
  await playground.open(MATRIX_PRODUCT);
  await expect(playground.card("Memory")).toBeVisible();
  await page.evaluate(() => {
    document.addEventListener("warmline-result", ({ detail }) => Object.assign(window, { result: detail }));
  });
  await playground.paste(REUSE);
  await playground.finished();
  const report = await page.evaluate(() => window.result);
  expect(report).toMatchObject({
    estimated: false,
    launches: [{ kernel: "reuse", counters: { load_requests: 40960 } }],
  });
  await expect(playground.badge(/Partial|Estimate/)).toBeHidden();
});

test("when a worker dies the text is kept, and another takes over", async ({ page, playground }) => {
  await playground.open(MATRIX_PRODUCT);
  await expect(playground.card("Memory")).toBeVisible();
  const die = () => void setTimeout(() => null.fail);
  await Promise.allSettled(page.workers().map((worker) => worker.evaluate(die)));
  await expect(page.getByRole("alert")).toContainText("stopped unexpectedly");
  await expect(playground.editor).toContainText("void product");
  await playground.button("Run again").click();
  await expect(playground.card("Memory")).toBeVisible();
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a baseline that was stopped goes on at the next change", async ({ page, playground }) => {
  await playground.open(MATRIX_PRODUCT);
  await playground.button("Pin as baseline").click();
  await playground.button("Stop").click();
  await expect(page.locator(".status")).toContainText("Stopped at");
  await playground.paste(REUSE);
  await playground.finished();
  await expect(playground.button("Stop")).toBeVisible();
  // As above, once the baseline has its estimate.
  await expect(page.locator('.memory [data-was="bytes.l1_to_sm"]')).toContainText("was 32 GiB", { timeout: 50_000 });
});
