// `npm run bench [-- SECTION...]` prints the tables of docs/performance.md. Progress goes to standard error.

import { availableParallelism, cpus } from "node:os";
import { buildPackage } from "../scripts/build.js";
import { needChromium } from "../scripts/setup.js";
import { fail, output, run } from "../scripts/shell.js";

const SECTIONS = ["speed", "page", "examples", "families", "kernels", "ptx", "large", "estimate"];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : SECTIONS;
if (!chosen.every((name) => SECTIONS.includes(name))) fail(`Choose from ${SECTIONS.join(", ")}.`);

await buildPackage();
needChromium();
if (!process.env.WARMLINE) run(["cargo", "build", "--release"]);

// These import packages that the build installs.
const { openBrowser } = await import("./hosts.js");
const browser = await openBrowser();
try {
  const rust = output(["rustc", "--version"]).split(" ")[1];
  const software = `Rust ${rust}, Node ${process.versions.node}, Chromium ${browser.version}`;
  console.log(`${cpus()[0].model}, ${availableParallelism()} cores; ${software}.`);
  for (const name of chosen) await (await import(`./${name}.js`))[name](browser);
} finally {
  await browser.close();
}
