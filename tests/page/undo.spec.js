// One document has one history, whichever control changed it.

import { readFileSync } from "node:fs";
import { expect, REUSE, test } from "./playground.js";

const named = (name) => REUSE.replaceAll("reuse", name);
const MINE = {
  name: "mine.toml",
  mimeType: "text/plain",
  buffer: Buffer.from('format = 1\nid = "mine"\nextends = "h200"\nname = "Mine"\n'),
};
const UNDO = "ControlOrMeta+z";

test("undo stops at the start of a draft, and outlasts a reload", async ({ page, playground }) => {
  await playground.run(REUSE);
  for (const name of ["first", "second"]) {
    await playground.button("New").click();
    await expect(playground.editor).toBeFocused();
    await playground.paste(named(name));
  }
  await playground.openDraft(/^first/);
  await expect(playground.editor).toContainText("void first");
  await playground.editor.press(UNDO);
  await playground.editor.press(UNDO);
  await expect(playground.editor).not.toContainText("void");
  await page.reload();
  await playground.button("Redo").click();
  await expect(playground.editor).toContainText("void first");
  await playground.openDraft(/^second/);
  await expect(playground.editor).toContainText("void second");
});

test("the same first edit makes a second draft, and the list tells them apart", async ({ page, playground }) => {
  for (const hint of ["ld_cs", "ld_lu"]) {
    await playground.run(REUSE);
    await playground.hint("L1 for hot", "l1_bypass");
    if (hint === "ld_lu") await playground.hint("L1 for cold", hint);
  }
  await playground.button("Drafts").click();
  await expect(page.locator(".drafts code")).toHaveText([/cold\[N\] hint\(ld_lu\)/, /cold\[N\];/]);
});

test("a burst of typing is one step, and undo works from a menu", async ({ page, playground }) => {
  await playground.run(REUSE);
  await playground.hint("L1 for hot", "l1_bypass");
  await playground.editor.press("ControlOrMeta+End");
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.keyboard.type("// note");
  await page.keyboard.press(UNDO);
  await expect(playground.editor).not.toContainText("//");
  await page.getByLabel("L1 for hot").press(UNDO);
  await expect(page.getByLabel("L1 for hot")).toHaveValue("default");
  await expect(playground.button("Undo")).toBeDisabled();
});

test("a device file comes back with undo, stays for New, and says what it overrules", async ({ page, playground }) => {
  const device = page.getByLabel("Device", { exact: true });
  await playground.run(REUSE);
  await page.locator("input[type=file]").setInputFiles(MINE);
  await expect(playground.answer).toContainText("on Mine");
  await device.selectOption("a100-80gb");
  await playground.button("Undo").click();
  await expect(playground.answer).toContainText("on Mine");
  await playground.button("New").click();
  await page.reload();
  await expect(device).toHaveValue("file");
  await playground.paste(REUSE.replace("h200", "h100"));
  await expect(page.locator(".overruled")).toContainText("in place of device h100;");
  await playground.button("Use h100").click();
  await expect(playground.answer).toContainText("H100");
});

test("a baseline is saved with its draft, and does not go without a word", async ({ page, playground }) => {
  const was = page.locator('.memory [data-was="rates.l1_hit"]');
  await playground.run(REUSE);
  await playground.button("Pin as baseline").click();
  await playground.hint("L1 for hot", "l1_bypass");
  await page.reload();
  // Three of the five reads hit.
  await expect(was).toContainText("was 60%");
  await page.goto("/#example=lookup");
  await expect(page.getByRole("alert")).toContainText("The baseline stayed with the pattern that you left");
  await page.goBack();
  await expect(was).toContainText("was 60%");
});

test("a link and a draft of version 1 open whole", async ({ page, playground }) => {
  const fixture = (name) => readFileSync(`tests/page/fixtures/${name}`, "utf8").trim();
  await page.goto(`/#${fixture("link-1.txt")}`);
  await expect(playground.answer).toContainText("on Mine");
  await expect(page.locator('.memory [data-was="rates.l1_hit"]')).toHaveText("was 75% −75 points");
  await page.evaluate((draft) => localStorage.setItem("warmline.draft.old", draft), fixture("draft-1.json"));
  await page.goto("/");
  await expect(playground.answer).toContainText("on Mine");
  await playground.hint("L1 for hot", "l1_bypass");
  await playground.button("Drafts").click();
  await expect(page.locator(".drafts li")).toHaveCount(1);
});
