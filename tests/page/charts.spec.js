import { expect, REUSE, test } from "./playground.js";

test("the page opens on an example that is already answered", async ({ page, playground }) => {
  await page.goto("/");
  await playground.finished();
  await expect(page.locator(".question")).toContainText("L1 bypass and L2 disable");
  await expect(playground.answer).toHaveText(/^[\d.]+ µs ±\d+% on .*H200, limited by /);
  // 2 Mi indices of 4 bytes, read once.
  await expect(playground.rates("index")).toHaveText(["0%", "0%", "8 MiB"]);
  const firstChoice = (label) => page.getByLabel(label).locator("option").nth(1);
  await expect(firstChoice("L1 for table")).toHaveText("L1 bypass");
  await expect(firstChoice("L2 for table")).toHaveText("L2 disable (what-if)");
});

test("L1 bypass moves the reuse to L2, and L2 disable then to DRAM", async ({ page, playground }) => {
  const servedByL1 = page.locator('[data-level="l1"] .figure');
  await playground.run(REUSE);
  await expect(playground.rates("hot")).toHaveText(["75%", "0%", "1 MiB"]);
  await expect(playground.figure("bytes.l1_to_sm")).toHaveText("5 MiB");
  await expect(playground.figure("bytes.l2_to_l1")).toHaveText("2 MiB");
  await expect(playground.figure("bytes.l1_to_l2")).toHaveText("4 MiB");
  await expect(servedByL1).toHaveText("60%");

  await playground.hint("L1 for hot", "l1_bypass");
  await expect(playground.editor).toContainText("buffer float hot[N] hint(l1_bypass);");
  await expect(playground.rates("hot")).toHaveText(["0%", "75%", "1 MiB"]);
  await expect(playground.figure("bytes.l2_to_l1")).toHaveText("5 MiB");
  await expect(servedByL1).toHaveText("0%");
  await expect(playground.answer).toContainText("L1 bypass on hot");
  await expect(playground.badge("What-if")).toBeHidden();

  await playground.hint("L2 for hot", "l2_disable");
  await expect(playground.editor).toContainText("hint(l1_bypass, l2_disable)");
  await expect(playground.rates("hot")).toHaveText(["0%", "0%", "4 MiB"]);
  await expect(playground.figure("bytes.dram_to_l2")).toHaveText("5 MiB");
  await expect(page.locator('[data-level="dram"] .figure')).toHaveText("100%");
  await expect(playground.answer).toHaveText(/L2 disable on hot.*\d[%×] slower/);
  await expect(playground.badge("What-if")).toBeVisible();
});

test("a change that does nothing says so", async ({ playground }) => {
  await playground.run(REUSE);
  await playground.hint("L1 for cold", "ld_ca");
  await expect(playground.answer).toContainText("no difference");
});

test("another kernel pasted in is not compared with the last", async ({ page, playground }) => {
  await playground.run(REUSE);
  await playground.paste(REUSE.replaceAll("hot", "warm").replace("k < 4", "k < 40"));
  await expect(playground.rates("warm").first()).toHaveText(/^9[78]%$/);
  await playground.finished();
  await expect(page.locator(".change")).toBeHidden();
});

test("a control keeps the hints that it does not own, and undo takes it back", async ({ page, playground }) => {
  await playground.run(REUSE.replace("out[N];", "out[N] hint(st_wt, l2_prefetch(128));"));
  await playground.hint("L2 for out", "l2_persist");
  await playground.button("More hints for out").click();
  await page.getByLabel("Hit ratio for out").fill("0.5");
  await page.getByLabel("Hit ratio for out").blur();
  await playground.hint("Stores for out", "default");
  await expect(playground.editor).toContainText("out[N] hint(l2_prefetch(128), l2_persist(0.5));");
  await expect(page.getByLabel("L2 for out")).toHaveValue("l2_persist");
  await playground.editor.press("ControlOrMeta+z");
  await expect(page.getByLabel("Stores for out")).toHaveValue("st_wt");
});

test("a slider edits its constant", async ({ page, playground }) => {
  await playground.run(REUSE);
  // Four stops make an octave.
  for (let step = 0; step < 4; step++) await page.getByRole("slider", { name: "N" }).press("ArrowRight");
  await playground.finished();
  await expect(page.getByLabel("Value of N")).toHaveValue("524288");
  await expect(playground.figure("bytes.dram_to_l2")).toHaveText("4 MiB");
});

test("the charts narrow to a buffer and to a launch", async ({ page, playground }) => {
  await playground.run(`${REUSE}reuse<<<N / 256, 256>>>(hot, cold, out);`);
  await expect(playground.figure("bytes.l1_to_sm")).toHaveText("10 MiB");
  await page.getByLabel("Buffer", { exact: true }).selectOption("hot");
  await expect(playground.figure("bytes.l1_to_sm")).toHaveText("8 MiB");
  // L2 carries over to the second launch.
  await page.getByLabel("Launch").selectOption("1");
  await expect(playground.rates("hot")).toHaveText(["75%", "100%", "0 B"]);
});

test("a figure's tooltip gives its meaning and its profiler metric", async ({ page, playground }) => {
  await playground.run(REUSE);
  await playground.figure("bytes.fabric").hover();
  await expect(page.getByRole("tooltip")).toHaveText(/between the two partitions.*lts__t_sectors_srcunit_ltcfabric/);
  await playground.figure("bytes.dram_to_l2").focus();
  await expect(page.getByRole("tooltip")).toContainText("dram__bytes_read");
});

test("a pinned baseline shows beside every figure", async ({ page, playground }) => {
  await playground.run(REUSE);
  await playground.button("Pin as baseline").click();
  await playground.hint("L1 for hot", "l1_bypass");
  const was = (key) => playground.card("Memory").locator(`[data-was="${key}"]`);
  await expect(was("bytes.l2_to_l1")).toHaveText("was 2 MiB 2.5×");
  await expect(was("rates.l1_hit")).toHaveText("was 60% −60 points");
  await expect(was("bytes.dram_to_l2")).toHaveText("same");
  await expect(page.locator('[data-level="l1"] .was')).toHaveText("was 60%");
  await playground.button("Unpin baseline").click();
  await expect(page.locator(".was")).toHaveCount(0);
});

test("on Ascend there is no L1, and L2 disable is real", async ({ page, playground }) => {
  await playground.run(`device ascend-a2;
    buffer half x[MiB];
    __global__ __aicore__ void twice(GlobalTensor<half> x) {
      LocalTensor<half> tile;
      for (int i = 0; i < 2 * MiB; i += 8192) DataCopy(tile, x[i % MiB], 8192);
    }
    twice<<<1>>>(x);`);
  await expect(page.locator(".unit .name")).toHaveText(["Cores", "L2", "DRAM"]);
  await expect(playground.rates("x")).toHaveText(["50%", "2 MiB"]);
  await playground.hint("L2 for x", "l2_disable");
  await expect(playground.rates("x")).toHaveText(["0%", "4 MiB"]);
  await expect(playground.badge("What-if")).toBeHidden();
});

test("an arrow is whole where some of its traffic belongs to no buffer", async ({ page, playground }) => {
  await playground.run(REUSE);
  await expect(page.locator(".fabric .arrow")).not.toHaveCSS("background-color", "rgba(0, 0, 0, 0)");
});
