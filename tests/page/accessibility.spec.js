import AxeBuilder from "@axe-core/playwright";
import { expect, REUSE, test } from "./playground.js";

const TABS = {
  Overview: ".memory",
  "Why it missed": ".contents",
  Sweep: ".curves circle",
  Advise: ".summary",
  Export: ".export .code",
  Counters: ".launches",
};

async function expectSound(page) {
  // The page has no skip links, and the rule takes the gallery's links to examples for them.
  const { violations } = await new AxeBuilder({ page }).disableRules(["skip-link"]).analyze();
  expect(
    violations.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => [id, html, failureSummary])),
  ).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);
}

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 400],
]) {
  test(`no axe violation and no sideways scroll: ${colorScheme}, ${width} px`, async ({ page, playground }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const small = REUSE.replace("256 * KiB", "4 * KiB");
    await playground.run(small.replace("hot[N];", "hot[N] hint(l1_bypass, l2_disable);"), {
      baseline: { source: small },
    });
    await expect(page.locator(".app")).toHaveAttribute("data-theme", colorScheme);
    await playground.button("More hints for hot").click();
    for (const [tab, content] of Object.entries(TABS)) {
      await playground.tab(tab);
      await expect(page.locator(content).first()).toBeVisible();
      await expect(page.getByRole("progressbar")).toHaveCount(0);
      await expectSound(page);
    }
    await playground.paste(small.replace("cold[i]", "colt[i]"));
    await playground.tab("Overview");
    await expectSound(page);
    await playground.button("Examples").click();
    await expectSound(page);
  });
}

test("it works from the keyboard", async ({ page, playground }) => {
  await playground.run(REUSE);
  await playground.editor.focus();
  await page.keyboard.press("Tab");
  await expect(page.getByLabel("L1 for hot")).toBeFocused();
  await page.keyboard.press("ArrowDown");
  await expect(playground.rates("hot")).toHaveText(["0%", "75%", "1 MiB"]);
  await expect(page.getByLabel("L1 for hot")).toBeFocused();
  await page.getByRole("tab", { name: "Overview" }).press("ArrowRight");
  await page.getByRole("button", { name: "hot[i]" }).press("Enter");
  await expect(page.locator(".lanes")).toContainText("hot[i]: one warp's 32 lanes touch 4 sectors in 1 line");
});
