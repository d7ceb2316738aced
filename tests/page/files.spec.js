// Headers, PTX and data that travel with a pattern.

import { readFileSync } from "node:fs";
import { expect, REUSE, test } from "./playground.js";

const [, DECLARATIONS, KERNEL, LAUNCH] = /^(.*?)(__global__.*\n\}\n)(.*)$/s.exec(REUSE);
const WITH_HEADER = `${DECLARATIONS}#include "reuse.cuh"\n${LAUNCH}`;
const HOT = ["75%", "0%", "1 MiB"];

test("a header is shown with its figures, and its mistakes lead there", async ({ page, playground }) => {
  const header = page.getByRole("textbox", { name: "reuse.cuh" });
  await playground.open(WITH_HEADER);
  const latin1 = Buffer.from(`// größe\r\n${KERNEL.replace("cold[i]", "/* é */ colt[i]")}`, "latin1");
  await playground.drop({ "reuse.cuh": latin1 });
  await playground.button("reuse.cuh, line 4, column 23").click();
  await expect(header).toContainText("größe");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("colt");
  await page.keyboard.type("cold");
  await expect(playground.rates("hot")).toHaveText(HOT);
  await expect(page.locator(".access b")).toHaveText(["4", "4", "4"]);
  await playground.hint("L1 for hot", "l1_bypass");
  await playground.button("Pattern").click();
  await expect(playground.editor).toContainText("hot[N] hint(l1_bypass)");
  await playground.button("Remove reuse.cuh").click();
  await expect(playground.badge("Stale")).toBeVisible();
  await playground.button("Undo").click();
  await expect(playground.badge("Stale")).toBeHidden();
});

test("a draft keeps large files, and a link names them for its reader", async ({ page, playground, browser }) => {
  // More than local storage holds.
  const large = { "ids.npy": Buffer.alloc(6 * 2 ** 20) };
  await playground.open("");
  await playground.drop({ "mine.pattern": WITH_HEADER, "reuse.cuh": KERNEL, ...large });
  await expect(page.getByRole("alert")).toContainText("ids.npy is attached, but nothing names it");
  await playground.finished();
  await expect(page.getByText("Not saved yet")).toBeHidden();
  await page.reload();
  await expect(playground.rates("hot")).toHaveText(HOT);
  await expect(page.locator(".file", { hasText: "ids.npy" }).locator("[data-tip]")).toHaveAttribute(
    "data-tip",
    "6 MiB",
  );

  await playground.button("Share").click();
  await expect(page.getByRole("dialog")).toContainText("send as well: ids.npy");
  const reader = await browser.newPage();
  await reader.goto(await page.getByLabel("Link").inputValue());
  await expect(reader.getByRole("alert")).toContainText("This pattern needs ids.npy");
  await expect(reader.locator(".app")).toHaveAttribute("data-state", "done");
  await expect(reader.locator(".caveat")).toBeHidden();
  await reader.locator("input[type=file]").setInputFiles({ name: "ids.npy", mimeType: "", buffer: Buffer.alloc(8) });
  await expect(reader.getByText("This pattern needs")).toBeHidden();
  await reader.close();
});

test("a dropped kernel starts a document of its own", async ({ page, playground }) => {
  await playground.run(REUSE);
  await playground.drop({ "other.cu": KERNEL.replace("reuse", "other") });
  await expect(playground.editor).toContainText("void other");
  await page.goBack();
  await expect(playground.editor).toContainText("void reuse");
});

test("a link from another model says that its figures may have moved", async ({ page, playground }) => {
  await playground.run(REUSE, { model: "0.0.1+00000000" });
  await expect(page.locator(".caveat")).toContainText("another version of the model, so its figures may have moved");
});

test("a profile takes a pinned baseline's place, pasted or dropped, and travels", async ({ page, playground }) => {
  const measured = page.locator(".sentence .measured");
  const profile = readFileSync("tests/profiles/console.csv", "utf8");
  await playground.run(REUSE);
  await playground.button("Pin as baseline").click();
  await playground.paste(profile);
  await expect(playground.button("Remove the pasted profile")).toBeVisible();
  await expect(playground.editor).toContainText("void reuse");
  await playground.button("Undo").click();
  await expect(playground.button("Unpin baseline")).toBeVisible();

  await playground.drop({ "ncu.csv": Buffer.from(`\uFEFF${profile.replaceAll("\n", "\r\n")}`, "utf16le") });
  await expect(playground.button("Remove ncu.csv")).toBeVisible();
  const summary = await measured.textContent();
  await page.reload();
  await expect(measured).toHaveText(summary);
  await playground.button("Share").click();
  await page.goto(await page.getByLabel("Link").inputValue());
  await page.reload();
  await expect(measured).toHaveText(summary);
});

test("a file that is left over gets advice for its kind", async ({ page, playground }) => {
  await playground.open("");
  for (const [files, advice] of [
    [{ "a.cu": KERNEL, "b.cu": KERNEL }, '#include "b.cu"'],
    [{ "kernel.txt": KERNEL }, '#include "kernel.txt"'],
    [{ "ids.txt": "1 2 3" }, 'file("ids.txt")'],
    [{ "a.cubin": "\x7fELF\0\0" }, "a.cubin is machine code"],
    [{ "one.pattern": "", "two.pattern": "" }, "To open two.pattern, add it by itself"],
  ]) {
    await playground.drop(files);
    await expect(page.locator(".notice")).toContainText(advice);
  }
});
