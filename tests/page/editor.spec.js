import { readFileSync } from "node:fs";
import { expect, REUSE, test } from "./playground.js";

const MARKUP = "<img src=x onerror=window.injected=1>";

const deviceFile = (text) => ({ name: "mine.toml", mimeType: "text/plain", buffer: Buffer.from(text) });
const H200 = readFileSync("devices/h200.toml", "utf8");

test("a mistake is underlined and named, and the last good charts stay, marked stale", async ({ page, playground }) => {
  await playground.run(REUSE);
  await playground.paste(REUSE.replace("cold[i]", "colt[i]"));
  await expect(page.getByRole("alert")).toHaveText(/Line 9, column 15: .*colt.*cold/);
  await expect(page.locator(".cm-lintRange-error")).toHaveText("colt");
  await expect(playground.badge("Stale")).toBeVisible();
  await expect(playground.rates("hot")).toHaveText(["75%", "0%", "1 MiB"]);
  await page.locator(".problem .primary").click();
  await playground.finished();
  await expect(playground.badge("Stale")).toBeHidden();
});

for (const way of ["open", "paste"]) {
  test(`underlines and edits stay in place after a byte-order mark, CRLF and any script (${way})`, async ({
    page,
    playground,
  }) => {
    const dressed = `\uFEFF// 缓存 🙂 кэш\n${REUSE}`.replaceAll("\n", "\r\n").replaceAll("  ", "\t\u00A0");
    if (way === "paste") await playground.open("");
    await playground[way](dressed.replace("cold[i]", "/* é🙂 */ colt[i]"));
    await expect(page.locator(".cm-lintRange-error")).toHaveText("colt");
    await page.locator(".problem .primary").click();
    await playground.hint("L1 for hot", "l1_bypass");
    await expect(playground.editor).toContainText("buffer float hot[N] hint(l1_bypass);");
    await expect(playground.rates("hot")).toHaveText(["0%", "75%", "1 MiB"]);
  });
}

test("one click gives a pasted kernel its buffers and its launch", async ({ page, playground }) => {
  await playground.run(REUSE);
  await playground.button("New").click();
  await playground.paste(`__global__ void scale(const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2 * x[i];
  }`);
  await page.locator(".problem .primary").click();
  await playground.finished();
  await expect(page.getByLabel("L1 for x")).toBeVisible();
  await expect(page.locator(".access b")).toHaveText(["4", "4"]);
});

test("hints have completion and hover help", async ({ page, playground }) => {
  await playground.run(REUSE);
  await page.locator(".cm-line", { hasText: "buffer float hot" }).click();
  for (const key of ["End", "ArrowLeft"]) await page.keyboard.press(key);
  await page.keyboard.type(" hint(l1_by");
  await page.getByRole("option", { name: "l1_bypass" }).click();
  await page.keyboard.type(")");
  await expect(page.getByLabel("L1 for hot")).toHaveValue("l1_bypass");
  const { x, y } = await page.locator(".cm-line", { hasText: "l1_bypass" }).locator(".keyword").last().boundingBox();
  await page.mouse.move(x + 70, y + 8);
  await expect(page.locator(".hint-help")).toContainText("L1 bypass");
});

test("the device picker edits the text, and offers an example across vendors", async ({ page, playground }) => {
  await playground.run(REUSE);
  await expect(playground.badge("Checked against counters")).toBeVisible();
  await page.getByLabel("Device", { exact: true }).selectOption("ascend-a2");
  await expect(playground.editor).toContainText("device ascend-a2;");
  await page.getByRole("button", { name: "Open an example for" }).click();
  await playground.finished();
  await expect(playground.editor).toContainText("DataCopy");
  await page.goBack();
  await expect(playground.editor).toContainText("void reuse");
});

test("a device file of one's own is used and labelled, and a bad one is refused", async ({ page, playground }) => {
  await playground.run(REUSE);
  await page.locator("input[type=file]").setInputFiles(deviceFile("name = = 3"));
  await expect(page.getByRole("alert")).toHaveText(/mine.toml was not loaded: .*line 1/);
  await page.locator("input[type=file]").setInputFiles(deviceFile(H200.replace(/^name = .*/m, 'name = "Mine"')));
  await expect(playground.answer).toContainText("on Mine");
  await expect(playground.badge("Your file, unchecked")).toBeVisible();
  await page.reload();
  await expect(playground.answer).toContainText("on Mine");
});

test("markup in a pattern, a link or a device file stays text", async ({ page, playground }) => {
  const file = H200.replace(/^name = .*/m, `name = "${MARKUP}"`);
  await playground.run(`// ${MARKUP}\n${REUSE}`, { deviceFile: file, view: { tab: "sweep", buffer: MARKUP } });
  await expect(playground.answer).toContainText(MARKUP);
  await expect(page.locator(".curves")).toContainText(MARKUP);
  expect(String(await playground.download("SVG"))).toContain("&lt;img src=x");
  await playground.paste(MARKUP);
  await playground.button("Drafts").click();
  await expect(page.getByRole("dialog")).toContainText(MARKUP);
  await expect(page.locator("img[src=x]")).toHaveCount(0);
  expect(await page.evaluate(() => window.injected)).toBeUndefined();
});

test("the margin says when an access is merged or hoisted", async ({ page, playground }) => {
  const source = `buffer float x[256];
    buffer float y[256];
    __global__ void k(const float* __restrict__ x, float* __restrict__ y, int n) {
      float sum = x[threadIdx.x];
      sum += x[threadIdx.x];
      for (int k = 0; k < n; k++) y[k] = sum + x[255];
    }
    k<<<1, 32>>>(x, y, 100);`;
  await playground.run(source);
  await expect(page.locator(".rewrite")).toHaveText([/merged/, /hoisted/]);
  await expect(page.locator(".rewrite").last()).toHaveAttribute("data-tip", /x\[255\] is loaded once, before its loop/);
  await playground.paste(`set accesses = as_written;\n${source}`);
  await expect(page.locator(".access")).toHaveCount(4);
  await expect(page.locator(".rewrite")).toHaveCount(0);
});
