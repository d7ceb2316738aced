import { readFileSync } from "node:fs";
import { expect, REUSE, test } from "./playground.js";

const READS = `buffer int expert[32768];
buffer int other[65536];
__global__ void count(const int* a) { int e = a[blockIdx.x * 256 + threadIdx.x]; }
__global__ void place(const int* a) { int e = a[blockIdx.x * 256 + threadIdx.x]; }
count<<<128, 256>>>(expert);
place<<<128, 256>>>(expert);`;

test("the sentence names the hint that a new one replaces, and the time before", async ({ page, playground }) => {
  await playground.run(REUSE);
  await playground.hint("L2 for hot", "l2_disable");
  const before = await page.locator(".time").textContent();
  await playground.hint("L2 for hot", "l2_evict_first");
  await expect(playground.answer).toContainText("L2 evict first on hot instead of L2 disable: ");
  await expect(playground.answer).toContainText(`, against ${before}.`);
});

test("a launch is compared with the baseline's launch of its kernel", async ({ page, playground }) => {
  const baseline = { source: READS.replace("count<<<128, 256>>>(expert)", "count<<<256, 256>>>(other)") };
  await playground.run(READS.replace("count<<<", "// "), { baseline, view: { tab: "counters" } });
  await expect(playground.card("Launches").locator('[data-was="bytes.dram_to_l2"]')).toHaveText("same");
  await playground.paste(READS.replace("place<<<", "// ").replaceAll("count", "tally"));
  await expect(playground.card("Launches")).toContainText("tally");
  await expect(page.locator(".launches .was")).toHaveCount(0);
});

test("an example's answer goes with a change that could make it false", async ({ page, playground }) => {
  const question = page.locator(".question");
  await page.goto("/#example=lookup");
  await playground.hint("L1 for table", "l1_bypass");
  await expect(question).toContainText("The table is reused");
  const { height } = await question.boundingBox();
  await page.getByLabel("Device", { exact: true }).selectOption("k40");
  await expect(question).not.toContainText("The table is reused");
  expect(Math.abs((await question.boundingBox()).height - height)).toBeLessThan(4);
  await page.getByLabel("Device", { exact: true }).selectOption("h200");
  await expect(question).toContainText("The table is reused");
});

test("the hit chart keeps names whole", async ({ page, playground }) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.goto("/#example=bypass-one");
  const height = async (name) => (await page.locator(".rates .buffer", { hasText: name }).boundingBox()).height;
  expect(await height("by_volatile")).toBe(await height("cached"));
  await playground.finished();
});

test("a profile is a baseline, labelled measured and blank where it has no figure", async ({ page, playground }) => {
  await playground.run(READS);
  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "profile.csv"));
      return transfer;
    },
    readFileSync("tests/profiles/console.csv", "utf8"),
  );
  await page.locator(".app").dispatchEvent("drop", { dataTransfer });
  await expect(playground.answer).toContainText(/Measured 23\.1 µs\..*beyond its margin/);
  const measured = (key) => playground.card("Memory").locator(`[data-was="${key}"]`);
  await expect(measured("bytes.dram_to_l2")).toHaveText("measured 262 KiB beyond the margin");
  await expect(measured("rates.l1_hit")).toHaveCount(0);
  await playground.tab("Counters");
  await expect(playground.card("Beside the profiler")).toContainText("flushed the caches between launches");
  await playground.button("Remove profile.csv").click();
  await expect(page.locator(".was")).toHaveCount(0);
});
