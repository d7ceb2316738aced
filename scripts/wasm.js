// Compiles the model to WebAssembly, and writes it with its bindings to pkg/.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { needNodePackages, needWasmBindgen, needWasmRust, WASM_TARGET } from "./setup.js";
import { at, run, target } from "./shell.js";

/** @typedef {"release" | "quick"} Profile */

const BINDINGS = [
  "--target=web",
  "--omit-default-module-path",
  "--remove-name-section",
  "--experimental-reset-state-function",
];

/** @param {Profile} profile */
export function buildWasm(profile = "release") {
  needNodePackages();
  const env = needWasmRust();
  needWasmBindgen();
  run(["cargo", "rustc", "--lib", "--crate-type", "cdylib", "--target", WASM_TARGET, "--profile", profile], { env });

  const compiled = join(target, WASM_TARGET, profile, "warmline.wasm");
  const digest = createHash("sha256").update(readFileSync(compiled)).update(String(BINDINGS)).digest("hex");
  const stamp = at("pkg/built-from");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;

  rmSync(at("pkg"), { recursive: true, force: true });
  run(["wasm-bindgen", compiled, ...BINDINGS, "--out-dir", "pkg"]);
  writeFileSync(stamp, digest);
}

/**
 * The module in pkg/, ready to be called.
 * @returns {Promise<typeof import("../pkg/warmline.js")>}
 */
export async function loadWasm() {
  const wasm = await import(pathToFileURL(at("pkg/warmline.js")).href);
  wasm.initSync({ module: readFileSync(at("pkg/warmline_bg.wasm")) });
  return wasm;
}
