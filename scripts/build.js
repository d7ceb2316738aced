// The steps that write dist/.

import { copyFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { needMdBook } from "./setup.js";
import { at, run } from "./shell.js";
import { snapshotExamples, snapshotManual } from "./snapshots.js";
import { buildWasm } from "./wasm.js";

/**
 * The playground and all that the npm package holds.
 * @param {import("./wasm.js").Profile} profile A quick build does without snapshots.
 */
export async function buildPackage(profile = "release") {
  buildWasm(profile);
  if (profile === "release") await snapshotExamples();
  run(["vite", "build"]);
  const api = readFileSync(at("www/package/api.d.ts"), "utf8").replace(/^import .*/, "");
  writeFileSync(at("dist/warmline.d.ts"), readFileSync(at("www/engine/types.ts"), "utf8") + api);
}

export function buildSingleFile() {
  run(["vite", "build", "--mode", "single"]);
  copyFileSync(at("target/single/index.html"), at("dist/warmline.html"));
}

export async function buildManual() {
  run([needMdBook(), "build", "docs"]);
  await snapshotManual(at("dist/manual"));
  // The pages link to these as they lie in the repository.
  for (const folder of ["examples", "devices"]) cpSync(at(folder), at(`dist/${folder}`), { recursive: true });
}

export async function buildAll() {
  await buildPackage();
  buildSingleFile();
  await buildManual();
}
