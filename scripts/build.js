// The steps that write pkg/ and dist/.

import { createHash } from "node:crypto";
import { copyFileSync, cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { needMdBook, needNodePackages, needWasmBindgen, needWasmRust, WASM_TARGET } from "./setup.js";
import { at, run, target } from "./shell.js";

const WASM_FEATURES = "simd bulk-memory nontrapping-float-to-int sign-ext mutable-globals reference-types multivalue";

/**
 * Compiles the model into pkg/. The `quick` profile is for working on it: nearly as fast, but larger.
 * @param {"wasm" | "quick"} profile
 */
export function buildWasm(profile = "wasm") {
  needNodePackages();
  const env = needWasmRust();
  needWasmBindgen();
  run(["cargo", "build", "--lib", "--target", WASM_TARGET, "--profile", profile], { env });

  const compiled = join(target, WASM_TARGET, profile, "warmline.wasm");
  const digest = createHash("sha256").update(readFileSync(compiled)).digest("hex");
  const stamp = at("pkg/built-from");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;

  rmSync(stamp, { force: true });
  run(["wasm-bindgen", compiled, "--target", "web", "--omit-default-module-path", "--out-dir", "pkg"]);
  if (profile === "wasm") {
    const features = WASM_FEATURES.split(" ").map((feature) => `--enable-${feature}`);
    run(["wasm-opt", "-O2", ...features, "pkg/warmline_bg.wasm", "-o", "pkg/warmline_bg.wasm"]);
  }
  writeFileSync(stamp, digest);
}

/** The playground and all that the npm package holds. */
export function buildPackage() {
  buildWasm();
  run(["vite", "build"]);
  const api = readFileSync(at("www/package/api.d.ts"), "utf8").replace(/^import .*/, "");
  writeFileSync(at("dist/warmline.d.ts"), readFileSync(at("www/engine/types.ts"), "utf8") + api);
}

export function buildSingleFile() {
  run(["vite", "build", "--mode", "single"]);
  copyFileSync(at("target/single/index.html"), at("dist/warmline.html"));
}

export function buildManual() {
  run([needMdBook(), "build", "docs"]);
  // The pages link to these as they lie in the repository.
  for (const folder of ["examples", "devices"]) cpSync(at(folder), at(`dist/${folder}`), { recursive: true });
}

export function buildAll() {
  buildPackage();
  buildSingleFile();
  buildManual();
}
