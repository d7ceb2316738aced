// The package's `simulate`, with the same expectations in Node and in a browser.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { at, target } from "../../scripts/shell.js";
import { ENDLESS, READ } from "../embed/patterns.js";

/** Each calls `script(the package, argument)` in its host. */
const hosts = {
  Node: async (_, script, argument) => script(await import("warmline"), argument),
  Chromium: async (page, script, argument) => {
    await page.goto("/warmline.js");
    return page.evaluate(`import("/warmline.js").then((api) => (${script})(api, ${JSON.stringify(argument)}))`);
  },
};

const attempt = ({ simulate }, args) =>
  simulate(...args).catch(({ name, message, diagnostics }) => ({ name, message, diagnostics }));

for (const [name, inHost] of Object.entries(hosts)) {
  test.describe(name, () => {
    test("applies the options", async ({ page }) => {
      const plain = await inHost(page, attempt, [READ]);
      expect(plain).toMatchObject({ device: "h200", estimated: false, what_if: false, diagnostics: [] });
      expect(plain.launches[0].counters).toMatchObject({ load_requests: 64, l1_load_sectors: 256, l1_load_hits: 128 });

      const options = { device: "h100", set: { N: 512 }, hints: { a: ["l1_bypass"] } };
      const changed = await inHost(page, attempt, [READ, options]);
      expect(changed.device).toBe("h100");
      expect(changed.launches[0].buffers.a).toMatchObject({ load_requests: 32, l1_load_hits: 0 });
    });

    test("reads files as text or as bytes, and keeps a buffer of any name", async ({ page }) => {
      const script = async ({ simulate }, source) => {
        const header = "\n__global__ void k(int* at, float* x) { x[at[threadIdx.x]] = 0; }";
        const report = await simulate(source, { files: { "k.cuh": header, ids: new TextEncoder().encode("0 200") } });
        const [{ file, line }] = report.accesses;
        return [Object.keys(report.total.buffers), report.total.counters.l1_store_sectors, file, line];
      };
      const source = `#include "k.cuh"
        buffer int __proto__[] = file("ids");
        buffer float x[256];
        k<<<1, 2>>>(__proto__, x);`;
      expect(await inHost(page, script, source)).toEqual([["__proto__", "x"], 2, "k.cuh", 2]);
    });

    test("gives the command line's report", async ({ page }) => {
      const file = at("examples/lookup.pattern");
      const json = execFileSync(join(target, "debug/warmline"), ["run", file, "--json", "--set", "N=65536"]);
      const report = await inHost(page, attempt, [readFileSync(file, "utf8"), { set: { N: 65536 } }]);
      expect(report).toEqual(JSON.parse(json));
    });

    test("rejects bad input, and names the cause", async ({ page }) => {
      const cases = [
        [[READ.replace("a[i]", "b[i]")], "PatternError", /^line 5, column 13: .*`b`/],
        [[READ.replace("a[i]", "a[i + 1]")], "PatternError", /^line 5, .*1024/],
        [[READ, { device: "h2000" }], "PatternError", /h2000/],
        [[READ, { deviceFile: "[" }], "PatternError", /device file/],
        [[READ, { set: { M: 1 } }], "PatternError", /`M`/],
        [[READ, { hints: { b: "l1_bypass" } }], "PatternError", /`b`/],
        [[READ, { hints: { a: "l1_bypas" } }], "PatternError", /l1_bypass/],
        [[READ, { set: { N: 1.5 } }], "TypeError", /set\.N must be a whole number/],
        [[READ, { hints: { a: 1 } }], "TypeError", /hints\.a must be a string/],
        [[READ, { devcie: "h100" }], "TypeError", /unknown option "devcie"/],
        [[READ, "h100"], "TypeError", /options must be an object/],
        [[null], "TypeError", /source must be a string/],
      ];
      for (const [args, name, message] of cases) {
        expect(await inHost(page, attempt, args)).toMatchObject({ name, message: expect.stringMatching(message) });
      }
    });

    test("reports progress, stops when told to, and runs again", async ({ page }) => {
      const script = async ({ simulate }, [long, short]) => {
        const stop = new AbortController();
        const stopped = simulate(long, { signal: stop.signal, onPartial: (partial) => stop.abort(partial) });
        return [await stopped.catch((reason) => reason), await simulate(short)];
      };
      const [partial, next] = await inHost(page, script, [ENDLESS, READ]);
      expect(partial.estimated).toBe(true);
      expect(partial.progress).toBeLessThan(1);
      expect(next.total.counters.load_requests).toBe(64);
    });
  });
}

test("in Node, a crash inside the module is an EngineError, and the next run is sound", async () => {
  const { simulate, EngineError } = await import("warmline");
  // The module reads the clock in the middle of a run, so a failure there leaves it as a panic would.
  const now = performance.now.bind(performance);
  performance.now = () => {
    if (new Error().stack.includes("wasm://")) throw new WebAssembly.RuntimeError("unreachable");
    return now();
  };
  const error = await simulate(READ).catch((thrown) => thrown);
  delete performance.now;
  expect(error).toBeInstanceOf(EngineError);
  expect(error.reason).toBe("crashed");
  expect((await simulate(READ)).total.counters.load_requests).toBe(64);
});
