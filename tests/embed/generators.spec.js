// Builds the recipes of docs/embedding.md with the real generators.

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { needGenerators, needMdBook } from "../../scripts/setup.js";
import { dist, expect, guide, test } from "./fixtures.js";

const python = (...args) => [needGenerators(), "-m", ...args];

/** `files` is the site before the recipe is added. Each has a next page, to which an arrow key might turn. */
const generators = {
  mdBook: {
    files: { "src/SUMMARY.md": "- [Caches](caches.md)\n- [Next](next.md)\n" },
    command: () => [needMdBook(), "build", "--dest-dir", "out"],
    path: "caches.html",
  },
  Sphinx: {
    files: {
      "conf.py": 'html_theme_options = {"navigation_with_keys": True}\n',
      "index.rst": "Home\n====\n\n.. toctree::\n\n   caches\n   next\n",
      "caches.rst": "Caches\n======\n\n",
      "next.rst": "Next\n====\n",
    },
    command: () => python("sphinx", "-qW", ".", "out"),
    path: "caches.html",
  },
  MkDocs: {
    files: { "mkdocs.yml": "site_name: Site\ntheme: {name: mkdocs, highlightjs: false}\n", "docs/next.md": "# Next\n" },
    command: () => python("mkdocs", "build", "-q", "--site-dir", "out"),
    path: "caches/",
  },
};

function followRecipe(name, files, root) {
  const recipe = guide.split(`\n## ${name}\n`)[1].split("\n## ")[0];
  const blocks = [...recipe.matchAll(/^`([^`\n]+)`.*:\n\n(`{3,})\w+\n([\s\S]*?)^\2$/gm)];
  for (const [path, text] of [...Object.entries(files), ...blocks.map(([, path, , text]) => [path, text])]) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { flag: "a" });
  }
  const copy = join(root, recipe.match(/Copy `dist\/` to `(.*?)`/)[1]);
  cpSync(dist, copy, { recursive: true });
}

const sectors = (page) => page.evaluate(() => seen.results.at(-1)?.total.counters.l1_load_sectors);

for (const [name, { files, command, path }] of Object.entries(generators)) {
  test(`the recipe for ${name}`, async ({ page, host }, testInfo) => {
    const root = testInfo.outputPath("site");
    followRecipe(name, files, root);
    const [program, ...args] = command();
    execFileSync(program, args, { cwd: root });

    const address = `${(await host({ "/docs/": join(root, "out") })).url}/docs/${path}`;
    await page.goto(address);
    await expect.poll(() => sectors(page)).toBe(4);

    // Typing reaches the editor, and none of the site's shortcuts.
    await page.getByRole("button", { name: "Edit" }).click();
    await page.getByRole("textbox", { name: "Pattern" }).press("ControlOrMeta+End");
    await page.keyboard.press("ArrowRight");
    await page.keyboard.type("read<<<1, 32>>>(a); // snap?");
    await expect.poll(() => sectors(page)).toBe(8);
    await expect(page.getByRole("textbox", { name: "Pattern" })).toContainText("// snap?");
    expect(page.url()).toBe(address);

    await page.goto(await page.getByRole("link", { name: "Open in playground" }).getAttribute("href"));
    await page.goto(await page.getByRole("link", { name: "Manual" }).getAttribute("href"));
    await expect(page.getByRole("main")).toContainText("warmline predicts");
  });
}
