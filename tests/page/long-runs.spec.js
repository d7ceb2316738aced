import { expect, MATRIX_PRODUCT, REUSE, test } from "./playground.js";

/** Reads 64 GiB: a moment's work for an estimate, and far longer for an exact run. */
const STREAM = `device h200;
const long N = 4 * GiB;
buffer float4 a[N];
__global__ void read(const float4* a) { float4 v = a[blockIdx.x * 256L + threadIdx.x]; }
read<<<N / 256, 256>>>(a);
`;

/** Rereads 16 MiB, which L2 keeps. Asking for the number of its SM rules out an estimate. */
const UNSAMPLED = `device h200;
buffer float4 a[MiB];
__global__ void read(const float4* a) {
  unsigned sm;
  asm("mov.u32 %0, %%smid;" : "=r"(sm));
  if (sm < 1000) { float4 v = __ldcg(&a[blockIdx.x % 4096 * 256 + threadIdx.x]); }
}
read<<<16 * MiB, 256>>>(a);
`;

test("a long run is estimated, labelled and refined, and can be stopped", async ({ page, playground }) => {
  await playground.open(STREAM);
  await expect(playground.badge("Estimate")).toBeVisible({ timeout: 50_000 });
  await expect(page.locator(".status")).toContainText("refining");
  await expect(playground.figure("bytes.l1_to_sm")).toHaveText("64 GiB");
  await playground.button("Stop").click();
  await expect(page.locator(".status")).toContainText("Stopped at");
  await expect(playground.badge("Estimate")).toBeVisible();
});

test("an edit drops the stale run, and the result is announced", async ({ page, playground }) => {
  await playground.open(MATRIX_PRODUCT);
  await expect(playground.badge("So far")).toBeVisible();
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
  await expect(playground.badge(/So far|Estimate/)).toBeHidden();
});

test("part of a run is not worded as the answer", async ({ page, playground }) => {
  await playground.open(UNSAMPLED);
  await expect(page.locator(".sentence")).toContainText("If the kernel keeps its pace", { timeout: 30_000 });
  await playground.button("Stop").click();
  await expect(playground.badge("So far")).toBeVisible();
  await expect(page.locator(".sentence")).not.toContainText("limited by");
  await expect(playground.figure("bytes.dram_to_l2")).toHaveText("16 MiB");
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
  await playground.open(STREAM);
  await playground.button("Pin as baseline").click();
  await playground.button("Stop").click();
  await expect(page.locator(".status")).toContainText("Stopped at");
  await playground.paste(REUSE);
  await playground.finished();
  await expect(playground.button("Stop")).toBeVisible();
  await expect(page.locator('.memory [data-was="bytes.l1_to_sm"]')).toContainText("was 64 GiB", { timeout: 50_000 });
});
