// The main flows, in Firefox. The other browser tests cover them, and the rest, in Chromium.

import { pathToFileURL } from "node:url";
import { test as base, expect } from "@playwright/test";
import { needFirefox } from "../../scripts/setup.js";
import { at } from "../../scripts/shell.js";
import { figure, html } from "../embed/fixtures.js";
import { READ } from "../embed/patterns.js";
import { serve } from "../embed/server.js";
import { linkTo } from "../page/playground.js";
import { Firefox, KEYS } from "./webdriver.js";

const L1_HITS = '[data-figure="rates.l1_hit"]';
const EDITOR = ".cm-content";

const test = base.extend({
  firefox: [
    async ({ playwright: _ }, use) => {
      const firefox = new Firefox();
      await firefox.start();
      await use(firefox);
      await firefox.stop();
    },
    { scope: "worker" },
  ],

  /** On an origin of its own, so with no drafts. */
  site: async ({ firefox: _ }, use) => {
    const site = await serve({
      "/": at("dist"),
      "/inline.html": html(`<div style="display: flex">${figure(READ)}</div>`, "/warmline.js"),
      "/example.html": html('<warmline-playground example="lookup"></warmline-playground>', "/warmline.js"),
    });
    await use(site);
    site.close();
  },
});

test.skip(() => !needFirefox(), "Firefox and geckodriver are not installed");

const expectL1Hits = (firefox, rate) => expect.poll(() => firefox.read(L1_HITS, "textContent")).toMatch(rate);

test("Firefox: a link opens, a hint edits the text, and undo takes it back", async ({ firefox, site }) => {
  await firefox.open(site.url + linkTo({ source: READ }));
  await expectL1Hits(firefox, /^50/);
  await firefox.choose("L1 for a", "l1_bypass");
  await firefox.find(EDITOR, "hint(l1_bypass)");
  await expectL1Hits(firefox, /^0/);
  await firefox.type(EDITOR, `${KEYS.control}z`);
  await expectL1Hits(firefox, /^50/);
});

test("Firefox: typed text runs, survives a reload and can be shared", async ({ firefox, site }) => {
  await firefox.open(site.url + linkTo({ source: READ }));
  await firefox.click(EDITOR);
  await firefox.type(EDITOR, `${KEYS.control}${KEYS.end}`);
  await firefox.type(EDITOR, "// typed in Firefox");
  await firefox.choose("L1 for a", "l1_bypass");
  await expectL1Hits(firefox, /^0/);
  await firefox.reload();
  await firefox.find(EDITOR, "// typed in Firefox");

  await firefox.click("button", "Share");
  const link = await firefox.read("dialog input, dialog textarea", "value");
  await firefox.open(link);
  await firefox.find(EDITOR, "// typed in Firefox");
  await expectL1Hits(firefox, /^0/);
});

test("Firefox: every tab fills", async ({ firefox, site }) => {
  await firefox.open(site.url + linkTo({ source: READ.replace("a[N];", "a[N] hint(l1_bypass);") }));
  const filled = {
    "Why it missed": [".card"],
    Sweep: ["svg.curves circle"],
    Advise: [".panel", "hint"],
    Export: [".panel", "__ldcg"],
    Counters: [".panel table", "256"],
  };
  for (const [tab, content] of Object.entries(filled)) {
    await firefox.click('[role="tab"]', tab);
    await firefox.find(...content);
  }
});

test("Firefox: embeds run, with a snapshot and without", async ({ firefox, site }) => {
  await firefox.open(`${site.url}/inline.html`);
  await expectL1Hits(firefox, /^50/);
  expect(await firefox.read(".app", "offsetWidth")).toBeGreaterThan(600);

  await firefox.open(`${site.url}/example.html`);
  await firefox.choose("L1 for table", "l1_bypass");
  await firefox.find(".code", "hint(l1_bypass)");
  await firefox.find(".sentence", "slower");
});

test("Firefox: the single file runs from a disk", async ({ firefox }) => {
  await firefox.open(pathToFileURL(at("dist/warmline.html")).href + linkTo({ source: READ }).slice(1));
  await expectL1Hits(firefox, /^50/);
});
