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
