// The build rewrites the compiled module to make it small. These hold the result to the command line.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { at, executable } from "../../scripts/shell.js";
import { DEEP } from "./deep.js";

const patternsIn = (folder) =>
  readdirSync(at(folder))
    .filter((name) => name.endsWith(".pattern"))
    .map((name) => at(`${folder}/${name}`));

const PTX_EXAMPLES = ["decode-gemm", "paged-attention"].map((id) => at(`examples/${id}.pattern`));

test("each pasted kernel, and PTX, gives the command line's report", async () => {
  test.slow();
  const { simulate } = await import("warmline");
  for (const path of [...patternsIn("tests/kernels"), ...PTX_EXAMPLES]) {
    const source = readFileSync(path, "utf8");
    const included = Array.from(source.matchAll(/^#include "(.*\.ptx)"/gm), ([, name]) => name);
    const files = Object.fromEntries(included.map((name) => [name, readFileSync(at(`examples/${name}`))]));
    const native = JSON.parse(execFileSync(executable("debug"), ["run", path, "--json"]));
    expect(await simulate(source, { files }), path).toEqual(native);
  }
});

test("in a worker, the deepest nesting runs or is refused", async ({ page }) => {
  await page.goto("/warmline.js");
  const outcomes = await page.evaluate(async (sources) => {
    const { simulate } = await import("/warmline.js");
    const outcomeOf = (source) => simulate(source).then(() => "ran", String);
    return Promise.all(sources.map(outcomeOf));
  }, DEEP);
  const kinds = outcomes.map((outcome) => (/^PatternError.*nest/.test(outcome) ? "refused" : outcome));
  expect(new Set(kinds)).toEqual(new Set(["ran", "refused"]));
});
