import { readFileSync } from "node:fs";
import { test as base, expect } from "@playwright/test";
import { at } from "../../scripts/shell.js";
import { serve } from "./server.js";
import { spy } from "./spy.js";

export { expect };
export const dist = at("dist");
export const guide = readFileSync(at("docs/embedding.md"), "utf8").replaceAll("\r", "");

export const figure = (source, attributes = "") =>
  `<warmline-playground ${attributes}><pre>${source.replaceAll("<", "&lt;")}</pre></warmline-playground>`;

export const html = (body, script = "/lib/warmline.js") =>
  `<!doctype html><html lang="en"><title>Host</title><script type="module" src="${script}"></script>${body}`;

export const l1HitRate = (within) => within.locator('[data-figure="rates.l1_hit"]').first();

export const test = base.extend({
  page: async ({ page }, use) => {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await page.addInitScript(spy);
    await use(page);
    expect(errors).toEqual([]);
  },

  /** Starts servers that last for the test. */
  host: async ({ page: _ }, use) => {
    const sites = [];
    await use(async (...args) => sites[sites.push(await serve(...args)) - 1]);
    for (const site of sites) site.close();
  },

  /** Opens a page with this body, on a site that has dist/ at /lib/. */
  open: async ({ page, host }, use) => {
    await use(async (body, headers, files) => {
      const site = await host({ "/index.html": html(body), "/lib/": dist, ...files }, headers);
      await page.goto(site.url);
      return site;
    });
  },
});
