// Compiles the model to WebAssembly, and writes it with its bindings to pkg/.

import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { needNodePackages, needWasmBindgen, needWasmRust, WASM_TARGET } from "./setup.js";
import { at, run, target } from "./shell.js";
import { compileSmall, shrink } from "./size/main.js";

/** @typedef {"release" | "quick"} Profile */

const BINDINGS = ["--target=web", "--omit-default-module-path", "--experimental-reset-state-function"];

/** All that the module is made from. */
const INPUTS = ["src", "devices", "examples", "Cargo.toml", "Cargo.lock", ".cargo", "scripts/size", "scripts/wasm.js"];

/** @type {(path: string) => string[]} */
function filesIn(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => filesIn(join(path, name)));
}

/** @param {Profile} profile */
function digestOfInputs(profile) {
  const hash = createHash("sha256").update(profile);
  for (const file of INPUTS.map(at).flatMap(filesIn)) hash.update(readFileSync(file));
  return hash.digest("hex");
}

/** @param {Profile} profile */
export function buildWasm(profile = "release") {
  needNodePackages();
  // Cargo would run both of a release build's passes again, as each undoes the other.
  const [stamp, digest] = [at("pkg/built-from"), digestOfInputs(profile)];
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;

  const env = needWasmRust();
  needWasmBindgen();
  const library = ["--lib", "--crate-type", "cdylib", "--target", WASM_TARGET, "--profile", profile];
  const cargo = ["cargo", "rustc", ...library];
  const fast = profile === "release" && compileSmall(cargo, env);
  if (!fast) run(cargo, { env });

  rmSync(at("pkg"), { recursive: true, force: true });
  const names = fast ? "--no-demangle" : "--remove-name-section";
  run(["wasm-bindgen", join(target, WASM_TARGET, profile, "warmline.wasm"), ...BINDINGS, names, "--out-dir", "pkg"]);
  if (fast) shrink(at("pkg/warmline_bg.wasm"), fast);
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
