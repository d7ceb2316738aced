// Every bundled example: its run, its sweep, its advice and its export.

import { readFileSync } from "node:fs";
import { createServer } from "vite";
import { at, root } from "../scripts/shell.js";
import { command } from "./hosts.js";
import { median, ms, printTable } from "./table.js";

/** Runs in the page, through the client that the playground uses. */
async function timeAll() {
  const engine = await (await import("/www/engine/index.ts")).loadEngine();
  const tools = await (await import("/www/engine/tools.ts")).loadTools();
  const times = [];
  for (const { id, source, files, sweep } of engine.examples()) {
    const job = { source, options: { files } };
    const features = {
      run: () => engine.run(source, job.options),
      sweep: () => tools.sweep(job, sweep),
      advise: () => tools.advise(job, []),
      export: () => tools.exports(job),
    };
    for (const [verb, feature] of Object.entries(features)) {
      const start = performance.now();
      await feature();
      times.push({ id, verb, seconds: (performance.now() - start) / 1000 });
    }
  }
  return times;
}

export async function examples(browser) {
  // dist/ has no name for the client's modules, so these are served from source, with the same wasm.
  const server = await (await createServer({ root, logLevel: "error", optimizeDeps: { noDiscovery: true } })).listen();
  const page = await browser.newPage();
  await page.goto(`${server.resolvedUrls.local[0]}www/home.ts`);
  const times = await page.evaluate(timeAll);
  await Promise.all([page.close(), server.close()]);

  const rows = ["run", "sweep", "advise", "export"].map((verb) => {
    const sorted = times.filter((time) => time.verb === verb).sort((a, b) => b.seconds - a.seconds);
    const slowest = sorted.slice(0, 3).map(({ id, seconds }) => `${id} ${ms(seconds)}`);
    const native = command(verb, readFileSync(at(`examples/${sorted[0].id}.pattern`), "utf8"), ["-I", at("examples")]);
    return [`\`${verb}\``, ms(median(sorted.map(({ seconds }) => seconds))), slowest.join(", "), ms(native.seconds)];
  });
  const head = ["", "Browser: median", "Browser: the three slowest", "Command line: that slowest"];
  printTable(`The ${times.length / rows.length} examples, in milliseconds`, head, rows);
}
