// A control shows what is in use, or says why not.

import { expect, REUSE, test } from "./playground.js";

test("a slow drag is one change, against where it began", async ({ page, playground }) => {
  await playground.run(REUSE);
  const { x, y, width, height } = await page.getByRole("slider", { name: "N" }).boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  for (const share of [0.45, 0.4, 0.35]) {
    await page.mouse.move(x + width * share, y + height / 2);
    await playground.finished();
  }
  await page.mouse.up();
  const [value, sentence] = [await page.getByLabel("Value of N").inputValue(), await playground.answer.textContent()];
  await playground.button("Undo").click();
  await expect(page.getByLabel("Value of N")).toHaveValue("262144");
  await expect(playground.button("Undo")).toBeDisabled();
  await playground.finished();
  await page.getByLabel("Value of N").fill(value);
  await page.getByLabel("Value of N").press("Enter");
  await expect(playground.answer).toHaveText(sentence);
});

test("a field refuses what it cannot use, and shows the value in use", async ({ page, playground }) => {
  await playground.run(REUSE.replace("hot[N]", "hot[N] hint(l2_persist(0.5))"));
  await playground.button("More hints for hot").click();
  const cases = [
    ["Value of N", "262144", { 1.5: "whole number", "1e30": "too large", 3000000000: "cannot hold", "": "whole" }],
    ["Hit ratio for hot", "0.5", { "": "from 0 to 1", 7: "from 0 to 1" }],
  ];
  for (const [label, inUse, reasons] of cases) {
    for (const [text, reason] of Object.entries(reasons)) {
      await page.getByLabel(label).fill(text);
      await page.getByLabel(label).press("Enter");
      await expect(page.locator(".notice")).toContainText(reason);
      await expect(page.getByLabel(label)).toHaveValue(inUse);
      await playground.button("Dismiss").click();
    }
  }
  await expect(playground.button("Undo")).toBeDisabled();
});

test("a menu keeps a mistake and its comment, and its fix has no backticks", async ({ page, playground }) => {
  await playground.open(REUSE.replace("hot[N]", "hot[N] hint(l1_bypas /* keep */, st_cs)"));
  await page.getByLabel("L2 for hot").selectOption("l2_evict_first");
  await expect(playground.editor).toContainText("hint(l1_bypas /* keep */, st_cs, l2_evict_first)");
  await expect(page.locator(".problem .primary code")).toHaveText("l1_bypass");
  await expect(page.locator(".answer")).not.toContainText("last good");
});

test("the set-aside goes back to its default", async ({ page, playground }) => {
  await playground.run(REUSE.replace("hot[N]", "hot[N] hint(l2_persist)"));
  await page.getByLabel("L2 set-aside").selectOption({ index: 3 });
  await expect(playground.editor).toContainText("set l2_set_aside");
  await page.getByLabel("L2 set-aside").selectOption({ label: "Default" });
  await expect(playground.editor).not.toContainText("l2_set_aside");
});

test("Share asks for the clipboard within the click, and leaves the address alone", async ({ page, playground }) => {
  await playground.run(REUSE);
  await playground.hint("L1 for hot", "l1_bypass");
  await page.evaluate(() => {
    let phase = "before";
    addEventListener("click", () => (phase = "click"), { capture: true });
    addEventListener("click", () => (phase = "after"));
    navigator.clipboard.write = async ([item]) => {
      const during = phase;
      window.copied = [during, await (await item.getType("text/plain")).text()];
    };
  });
  await playground.button("Share").click();
  await expect(page.getByRole("dialog")).toContainText("Copied");
  expect(await page.evaluate(() => window.copied)).toEqual(["click", await page.getByLabel("Link").inputValue()]);
  expect(new URL(page.url()).hash).toBe("");
});

test("the menus show the kernel's own hints, which can be turned off", async ({ page, playground }) => {
  const chosen = page.getByLabel("L1 for hot").locator("option:checked");
  await playground.run(REUSE.replace("+= hot[i]", "+= __ldcg(&hot[i])"));
  await expect(chosen).toHaveText("Kernel: L1 bypass");
  await expect(playground.rates("hot")).toHaveText(["0%", "75%", "1 MiB"]);
  await page.getByLabel("The kernel's own hints").selectOption("ignore");
  await expect(playground.editor).toContainText("set own_hints = ignore;");
  await expect(chosen).toHaveText("Default");
  await expect(playground.rates("hot")).toHaveText(["75%", "0%", "1 MiB"]);
});

test("the start is a menu, and in steady state nothing small comes from DRAM", async ({ page, playground }) => {
  await playground.run(REUSE);
  await playground.hint("Caches at the start", "steady");
  await expect(playground.editor).toContainText("set start = steady;");
  await expect(playground.figure("bytes.dram_to_l2")).toHaveText("0 B");
  await page.getByLabel("Caches at the start").selectOption("cold");
  await expect(playground.editor).not.toContainText("set start");
});
