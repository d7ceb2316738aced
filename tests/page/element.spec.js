// The element's attributes. How it behaves as a guest is tested in tests/embed.

import AxeBuilder from "@axe-core/playwright";
import { expect, REUSE, test } from "./playground.js";

const BLOCK = `<pre><code>${REUSE.replaceAll("<", "&lt;")}</code></pre>`;

async function embed(page, attributes, inside = BLOCK) {
  const body = `<!doctype html><html lang="en"><title>Host</title><script type="module" src="/warmline.js"></script>
    <main><h1>Host</h1><warmline-playground ${attributes}>${inside}</warmline-playground></main>`;
  await page.route("/host.html", (route) => route.fulfill({ contentType: "text/html", body }));
  await page.goto("/host.html");
}

test("the compact default has the controls, the answer and one chart, and opens in the playground", async ({
  page,
  playground,
}) => {
  await embed(page, "");
  await playground.hint("L1 for hot", "l1_bypass");
  await expect(page.locator(".card")).toHaveCount(1);
  await expect(playground.rates("hot")).toHaveText(["0%", "75%", "1 MiB"]);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  const [full] = await Promise.all([page.waitForEvent("popup"), page.getByText("Open in playground").click()]);
  await expect(full.getByLabel("L1 for hot")).toHaveValue("l1_bypass");
});

test("the editor takes over where the code is clicked, unless it is read-only", async ({ page, playground }) => {
  await embed(page, "readonly");
  await playground.finished();
  await expect(playground.button("Edit")).toBeHidden();
  await page.locator("warmline-playground").evaluate((element) => element.removeAttribute("readonly"));
  await page.locator(".code").click({ position: { x: 400, y: 40 } });
  await expect(playground.editor).toBeFocused();
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.type(" * 2");
  await expect(playground.rates("hot")).toHaveText(["75%", "0%", "2 MiB"]);
});

test("attributes choose the pattern, the device, the panels and the sliders", async ({ page, playground }) => {
  await embed(page, 'example="lookup" device="h100" panels="answer memory" sliders="N"', "");
  await expect(playground.answer).toContainText("H100");
  await expect(page.locator(".card .title")).toHaveText(["Memory"]);
  await expect(page.getByRole("slider")).toHaveCount(1);
  await page.route("/mine.pattern", (route) => route.fulfill({ body: REUSE }));
  const setSource = (src) =>
    page.locator("warmline-playground").evaluate((element, src) => element.setAttribute("src", src), src);
  await setSource("mine.pattern");
  await expect(playground.figure("bytes.l1_to_sm")).toHaveText("5 MiB");
  await setSource("missing.pattern");
  await expect(page.getByRole("alert")).toContainText("missing.pattern could not be loaded (status 404)");
});

test("it follows the host's theme, unless it is given one", async ({ page, playground }) => {
  await embed(page, "");
  await playground.finished();
  await expect(page.locator(".app")).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await page.addStyleTag({ content: "body { color: oklch(90% 0.02 250); background: black }" });
  await expect(page.locator(".app")).toHaveCSS("background-color", "rgb(27, 29, 33)");
  await page.locator("warmline-playground").evaluate((element) => element.setAttribute("theme", "light"));
  await expect(page.locator(".app")).toHaveCSS("background-color", "rgb(255, 255, 255)");
});

test("an embed that has turned to a file leads back to the pattern", async ({ page, playground }) => {
  await embed(page, 'example="decode-gemm" panels="code"', "");
  await playground.button("Edit").click();
  await playground.paste('// Mine.\n#include "decode-gemm.ptx"\n');
  await playground.button(/^decode-gemm.ptx, line/).click();
  await expect(playground.editor).toBeHidden();
  await playground.button("Back to the pattern").click();
  await expect(playground.editor).toContainText("// Mine.");
});
