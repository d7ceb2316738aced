// Our own manual, as it is built.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { at } from "../../scripts/shell.js";
import { dist, expect, test } from "./fixtures.js";

const PAGES = readdirSync(at("docs")).filter((name) => name.endsWith(".md") && name !== "SUMMARY.md");
const mainOf = (source) =>
  readFileSync(join(dist, "manual", source.replace(/md$/, "html")), "utf8").match(/<main>.*<\/main>/s)[0];

test("it has every page of docs/, no broken link, and no name of C++ set in bold", () => {
  for (const source of PAGES) {
    for (const [, link] of mainOf(source).matchAll(/<(?:a|img)\b[^>]* (?:href|src)="([^"#:]+)[#"]/g)) {
      expect.soft(existsSync(join(dist, "manual", link)), `${source} links to ${link}`).toBe(true);
    }
    const prose = readFileSync(at(`docs/${source}`), "utf8").replace(/(`+).*?\1/gs, "");
    expect.soft(prose.match(/__\w+__/g), source).toBeNull();
  }
});

test("the print page waits for every figure, and needs neither the model nor another server", async ({
  page,
  baseURL,
}) => {
  const requested = [];
  page.on("request", (request) => requested.push(request.url()));
  await page.addInitScript(() => {
    window.print = () => {
      const figures = [...document.querySelectorAll("warmline-playground")];
      window.printed = figures.map((figure) => Boolean(figure.shadowRoot?.querySelector("[data-figure]")));
    };
  });
  await page.goto("/manual/print.html");
  const printed = await (await page.waitForFunction(() => window.printed)).jsonValue();
  expect(printed.length).toBeGreaterThan(20);
  expect(printed).not.toContain(false);
  expect(requested.filter((url) => !url.startsWith(baseURL) || url.endsWith(".wasm"))).toEqual([]);
  await expect(page.locator(".play-button")).toHaveCount(0);
});

test("a link to a question lands on it", async ({ page }) => {
  const questions = [...mainOf("questions.md").matchAll(/<h3 id="(.*?)"/g)];
  const [, id] = questions[Math.floor(questions.length / 2)];
  await page.goto(`/manual/questions.html#${id}`);
  await expect(page.locator('.app[data-state="done"]')).toHaveCount(await page.locator("warmline-playground").count());
  await expect.poll(async () => Math.abs((await page.locator(":target").boundingBox()).y - 50)).toBeLessThan(60);
});
