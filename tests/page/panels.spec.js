import { expect, REUSE, test } from "./playground.js";

test("misses are split by cause", async ({ page, playground }) => {
  const cause = (name) => page.locator(`[data-cause="${name}"] > span`).first();
  await playground.run(REUSE, { view: { tab: "why" } });
  await expect(cause("l2_misses.hot.first_touch")).toHaveText("1 MiB");
  await expect(cause("l1_misses.hot.first_touch")).toHaveText("1 MiB");
  await expect(page.getByRole("img", { name: /At the end L2 holds hot [\d.]+ MiB/ })).toBeVisible();
  await playground.hint("L1 for hot", "l1_bypass");
  await expect(cause("l1_misses.hot.bypassed")).toHaveText(/^[34] MiB$/);
});

test("a stream that passes through L2 evicts what was there", async ({ page, playground }) => {
  await playground.run(
    `buffer float4 table[64 * KiB];
    buffer float4 stream[8 * MiB];
    __global__ void read(const float4* data) { float4 v = data[blockIdx.x * 1024 + threadIdx.x]; }
    read<<<64, 1024>>>(table);
    read<<<8192, 1024>>>(stream);
    read<<<64, 1024>>>(table);`,
    { view: { tab: "why" } },
  );
  await expect(playground.card("Who evicted whom")).toContainText("stream evicted table");
  await expect(page.locator('[data-cause="l2_misses.table.evicted"]')).toHaveText(
    /^(1|1\.0\d) MiB|^(9\d\d|1,0\d\d) KiB/,
  );
});

test("the gutter gives each access's sectors and hit rates, and opens its lanes", async ({ page, playground }) => {
  await playground.run(REUSE.replace("cold[i]", "cold[i * 2 % N]"));
  await expect(page.locator(".access")).toHaveText([/^8/, "475%0%", "4store"]);
  await page.locator(".access").first().click();
  await expect(page.locator(".lanes")).toContainText(
    "32 lanes touch 8 sectors in 2 lines. 128 B useful of 256 B fetched",
  );
  await expect(page.locator(".lane")).toHaveCount(32);
  await expect(page.locator(".sector.fetched")).toHaveCount(8);
});

test("a sweep plots each choice of hints, and downloads", async ({ page, playground }) => {
  const sweep = { constant: "N", values: [4096, 65536], choices: [{ hints: {} }], metric: "time_ns" };
  await playground.run(REUSE, { view: { tab: "sweep", sweep } });
  await page.getByLabel("Add a curve").selectOption("hot=l1_bypass");
  await page.getByLabel("Plot").selectOption("l1_hit");
  await expect(page.locator(".curves circle")).toHaveCount(4);
  await page.getByText("As a table").click();
  await expect(page.getByRole("row", { name: "65536" }).getByRole("cell")).toHaveText(["60%", "0%"]);
  expect(
    String(await playground.download("CSV"))
      .trim()
      .split("\n"),
  ).toHaveLength(5);
  expect(String(await playground.download("SVG"))).toMatch(/^<svg xmlns=.*L1 bypass on hot/);
  expect((await playground.download("PNG")).subarray(1, 4).toString()).toBe("PNG");
});

test("measured points and capacities are drawn, and the points go when the pattern changes", async ({
  page,
  playground,
}) => {
  await page.goto("/#example=l1-capacity");
  await playground.tab("Sweep");
  await expect(page.locator(".series .measured").first()).toBeVisible();
  await expect(page.locator(".curves .mark")).not.toHaveCount(0);
  await page.getByLabel("Device", { exact: true }).selectOption("a100");
  await expect(page.locator(".curves")).toContainText("A100");
  await expect(page.locator(".measured")).toHaveCount(0);
});

test("advice finds a hint, and applying it gains what it said", async ({ page, playground }) => {
  // Fermi moves a 128-byte line for each scattered read, and a 32-byte sector with L1 bypassed.
  await page.goto("/#example=scattered-fermi");
  await playground.hint("L1 for table", "default");
  await playground.tab("Advise");
  const best = page.locator(".suggestions li").first();
  await expect(best).toContainText("L1 bypass", { timeout: 50_000 });
  const gain = await best.locator(".gain > b").textContent();
  await best.getByRole("button", { name: "Apply" }).click();
  await expect(playground.answer).toContainText(gain);
  await expect(best.getByRole("button")).toHaveText("In use");
});

test("advice says so when nothing helps", async ({ page, playground }) => {
  await playground.run(REUSE, { view: { tab: "advice" } });
  await expect(page.locator(".summary")).toContainText(/no|nothing/i, { timeout: 50_000 });
});

test("the chosen hints are shown as code, and the benchmark downloads", async ({ page, playground }) => {
  await playground.run(REUSE.replace("hot[N];", "hot[N] hint(l1_bypass);"), { view: { tab: "export" } });
  const forms = playground.card("Form").getByRole("button");
  await expect(page.locator(".export .code")).toContainText("__ldcg");
  await forms.filter({ hasText: "PTX" }).click();
  await expect(page.locator(".export .code")).toContainText("ld.global.cg");
  await forms.last().click();
  expect(String(await playground.download(/^Download .*\.cu$/))).toContain("int main(");
});

test("the counters are listed by buffer", async ({ playground }) => {
  await playground.run(REUSE, { view: { tab: "counters" } });
  // 8,192 warps: four loads of hot and one of cold.
  const requests = playground.card("Counters").getByRole("row", { name: "Load requests" }).getByRole("cell");
  await expect(requests).toHaveText(["40,960", "32,768", "8,192", "0"]);
  expect(JSON.parse(await playground.download("Download JSON")).launches[0].counters.store_requests).toBe(32768);
});

test("misses add up to what Overview has", async ({ page, playground }) => {
  // Every other 64-byte pair of sectors has one that is wanted.
  await playground.run(REUSE.replace("cold[i]", "cold[i * 32 % N]"), { view: { tab: "why" } });
  const cause = (name) => page.locator(`[data-cause="l2_misses.cold.${name}"] > span`).first();
  await expect(cause("fetched_beside")).toHaveText("256 KiB");
  await expect(cause("total")).toHaveText("512 KiB");
  await expect(playground.card("Who evicted whom")).not.toContainText("L2");
  await playground.tab("Overview");
  await expect(playground.rates("cold").last()).toHaveText("512 KiB");
});

test("on Fermi the lanes' picture has the whole lines that L1 fetches", async ({ page, playground }) => {
  await page.goto("/#example=scattered-fermi");
  await playground.tab("Why it missed");
  await expect(page.locator(".lanes")).toContainText("128 B useful of 1 KiB fetched");
  await playground.hint("L1 for table", "default");
  await expect(page.locator(".lanes")).toContainText("128 B useful of 4 KiB fetched");
  await expect(page.locator(".sector.fetched")).toHaveCount(128);
});

test("a baseline's larger L2 stays inside the chart, and its curve names its device", async ({ page, playground }) => {
  const source = `const int N = 4 * MiB; buffer float a[N];
    __global__ void read(const float* a) { float v = a[blockIdx.x * 256 + threadIdx.x]; }
    read<<<N / 256, 256>>>(a);`;
  const sweep = { constant: "N", values: [4096, 65536], choices: [{ hints: {} }], metric: "time_ns" };
  await playground.run(`device v100; ${source}`, { baseline: { source }, view: { tab: "why", sweep } });
  const [chart, dashes] = [page.locator(".contents svg"), page.locator(".contents .ghost")];
  await expect(dashes).toHaveCount(1);
  expect((await dashes.boundingBox()).y).toBeGreaterThan((await chart.boundingBox()).y);
  await playground.tab("Sweep");
  await expect(page.locator(".curves")).toContainText(/V100.*Baseline on NVIDIA H200: No hints/);
});

test("a curve names every hint, and the text's own always have one", async ({ page, playground }) => {
  await playground.run(REUSE.replace("256 * KiB", "4096"), { view: { tab: "sweep" } });
  await page.getByLabel("Points").fill("2");
  await page.getByLabel("Points").blur();
  await playground.hint("L1 for cold", "ld_cs");
  await expect(playground.button("Remove the curve Streaming load on cold")).toBeDisabled();
  await page.getByLabel("Add a curve").selectOption("hot=ld_cv");
  await expect(page.locator(".curves")).toContainText("Streaming load on cold, Fetch again on hot");
});

test("a range's ends can be typed in any order", async ({ page, playground }) => {
  const sweep = { constant: "N", values: [1024, 2048], choices: [{ hints: {} }], metric: "time_ns" };
  const field = (name) => page.getByRole("spinbutton", { name, exact: true });
  await playground.run(REUSE, { view: { tab: "sweep", sweep } });
  await field("From").fill("4096");
  await field("From").blur();
  await expect(page.getByRole("alert")).toContainText("From must be below To");
  await field("To").fill("8192");
  await field("To").blur();
  await expect(page.locator(".curves circle").first()).toHaveAttribute("data-value", "4096");
  await expect(field("To")).toHaveValue("8192");
});

test("advice removes a hint that hurts, with a button", async ({ page, playground }) => {
  await page.goto("/#example=scattered-fermi");
  await page.getByLabel("Value of TABLE_KB").fill("8");
  await page.getByLabel("Value of TABLE_KB").blur();
  await playground.tab("Advise");
  const best = page.locator(".suggestions li").first();
  await expect(best).toContainText("L1 bypass removed from table", { timeout: 50_000 });
  await best.getByRole("button", { name: "Apply" }).click();
  await expect(playground.editor).not.toContainText("hint(");
});

test("a PTX example opens with its module, and is explained", async ({ page, playground }) => {
  await page.goto("/#example=decode-gemm");
  await playground.tab("Why it missed");
  await expect(page.locator('[data-cause="l2_misses.weights.total"]')).toHaveText("112 MiB", { timeout: 50_000 });
  await expect(page.locator(".question")).toContainText("do_bench");
  await expect(playground.card("Accesses")).toContainText("cp.async");
});
