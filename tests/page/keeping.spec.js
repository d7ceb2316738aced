import { expect, linkTo, REUSE, test } from "./playground.js";

const MINE = REUSE.replaceAll("reuse", "mine");

test.beforeEach(async ({ playground }) => {
  await playground.run(REUSE);
  await playground.paste(MINE);
});

test("a draft survives a reload, an example and a link, even if those are edited", async ({ page, playground }) => {
  await page.reload();
  await expect(playground.editor).toContainText("void mine");
  await playground.button("Examples").click();
  await page.getByRole("link", { name: "table lookup" }).click();
  await expect(playground.editor).toContainText("void lookup");
  await page.goto("/");
  await expect(playground.editor).toContainText("void mine");

  await playground.run(REUSE);
  await playground.hint("L1 for hot", "l1_bypass");
  await page.reload();
  await expect(page.getByLabel("L1 for hot")).toHaveValue("l1_bypass");
  await playground.button("Drafts").click();
  await expect(page.locator(".drafts li")).toHaveCount(2);
  await page.getByRole("button", { name: /^mine/ }).click();
  await expect(playground.editor).toContainText("void mine");
});

test("two tabs that edit one draft lose neither edit", async ({ page, playground, context }) => {
  const other = await context.newPage();
  await other.goto("/");
  await other.getByLabel("L1 for cold").selectOption("ld_cs");
  await playground.hint("L1 for hot", "l1_bypass");
  for (const tab of [page, other]) await tab.reload();
  await expect(playground.editor).toContainText("hot[N] hint(l1_bypass)");
  await expect(other.getByLabel("L1 for cold")).toHaveValue("ld_cs");
});

test("a share link holds the text, the baseline and the view", async ({ page, playground, browser }) => {
  await playground.button("Pin as baseline").click();
  await playground.hint("L1 for hot", "l1_bypass");
  await page.getByLabel("Buffer", { exact: true }).selectOption("hot");
  await playground.button("Share").click();
  const stranger = await browser.newPage();
  await stranger.goto(await page.getByLabel("Link").inputValue());
  await expect(stranger.getByLabel("L1 for hot")).toHaveValue("l1_bypass");
  await expect(stranger.locator('.memory [data-was="rates.l1_hit"]')).toHaveText("was 75% −75 points");
  await stranger.close();
});

test("a bad link is explained, and the draft is shown instead", async ({ page, playground }) => {
  const links = {
    "cut short": linkTo({ source: REUSE }).slice(0, -9),
    "newer warmline": "/#v9.abc",
    "too large": linkTo({ source: " ".repeat(2 ** 22) }),
    "no example": "/#example=nothing",
  };
  for (const [reason, link] of Object.entries(links)) {
    await page.goto(link);
    await page.reload();
    await expect(page.getByRole("alert")).toContainText(reason);
    await expect(playground.editor).toContainText("void mine");
  }
});

test("the page says when it cannot save, and keeps the draft while the tab lasts", async ({ page, playground }) => {
  await page.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await playground.hint("L1 for hot", "l1_bypass");
  await expect(page.getByRole("alert")).toContainText("not saving your draft");
  await playground.button("New").click();
  await page.goBack();
  await expect(playground.editor).toContainText("hot[N] hint(l1_bypass)");
});
