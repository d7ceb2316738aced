// The three places where warmline runs. Each times a job from text to report, on one thread.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import { preview } from "vite";
import { chromiumOptions } from "../scripts/browsers.js";
import { at, root, target } from "../scripts/shell.js";

export const pattern = (name) => readFileSync(at(`benches/patterns/${name}.pattern`), "utf8");

/** Runs the command line on a pattern. The time includes starting the process. A `timeout` is in milliseconds. */
export function command(verb, source, flags = [], timeout = 0) {
  const file = join(target, `tmp/bench-${process.pid}.pattern`);
  mkdirSync(join(target, "tmp"), { recursive: true });
  writeFileSync(file, source);
  const start = performance.now();
  const text = execFileSync(process.env.WARMLINE ?? join(target, "release/warmline"), [verb, file, ...flags], {
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    stdio: "pipe",
    timeout,
  });
  return { seconds: (performance.now() - start) / 1000, text };
}

export function native(source, { set = {}, hints = {}, ...switches } = {}, folder = root, timeout = 0) {
  const flags = (flag, values) => Object.entries(values).flatMap((pair) => [flag, pair.join("=")]);
  const all = [
    "--json",
    ...["-I", folder],
    ...flags("--set", set),
    ...flags("--hint", hints),
    ...Object.keys(switches).map((name) => `--${name}`),
  ];
  const { seconds, text } = command("run", source, all, timeout);
  return { seconds, report: JSON.parse(text) };
}

async function timeSimulate([module, source, options]) {
  const { simulate } = await import(module);
  const start = performance.now();
  const report = await simulate(source, options);
  return { seconds: (performance.now() - start) / 1000, report };
}

export const node = (source, options) => timeSimulate(["warmline", source, options]);

/** Serves dist/ to Chromium. `blank` is a page with no playground, and `worker` runs a job in its pool. */
export async function openBrowser() {
  const server = await preview({ root, logLevel: "error", preview: { port: 0 } });
  const browser = await chromium.launch(chromiumOptions());
  const [baseURL] = server.resolvedUrls.local;
  const newPage = () => browser.newPage({ baseURL, viewport: { width: 1440, height: 900 } });

  async function blank(prepare) {
    const page = await newPage();
    await page.route("**/blank", (route) => route.fulfill({ contentType: "text/html", body: "" }));
    await prepare?.(page);
    await page.goto("blank");
    return { page, run: (source, options) => page.evaluate(timeSimulate, ["/warmline.js", source, options]) };
  }

  return {
    version: browser.version(),
    newPage,
    blank,
    worker: (await blank()).run,
    close: () => Promise.all([browser.close(), server.close()]),
  };
}
