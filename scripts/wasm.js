// Compiles the model twice. pkg/full/ is fast and has everything. pkg/lean/ is what an embed needs, as small as it gets.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { needNodePackages, needWasmBindgen, needWasmRust, WASM_TARGET } from "./setup.js";
import { at, run, target } from "./shell.js";

/** Not named in the import, as tsc would then check its source by our rules. */
const LZMA = "lzma1";

/** Functions of the standard library that never return. */
const PANIC = /^(core|alloc|std)\b.*::(panic\w*|\w+_fail(ed)?|handle_error|capacity_overflow|handle_alloc_error)(::|$)/;

/**
 * Compiles, and unless `folder` already holds the result, writes the bindings there and calls `finish` on the module.
 * @param {string} folder
 * @param {string} profile
 * @param {string[]} flags
 * @param {(file: string) => Promise<void>} [finish]
 */
async function compile(folder, profile, flags, finish) {
  needNodePackages();
  const env = needWasmRust();
  needWasmBindgen();
  const library = ["--lib", "--crate-type", "cdylib", "--target", WASM_TARGET];
  run(["cargo", "rustc", ...library, "--profile", profile, ...flags], { env });

  const compiled = join(target, WASM_TARGET, profile, "warmline.wasm");
  const digest = createHash("sha256").update(readFileSync(compiled)).update(String(finish)).digest("hex");
  const stamp = at(`${folder}/built-from`);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;

  rmSync(stamp, { force: true });
  const names = finish ? [] : ["--remove-name-section"];
  run(["wasm-bindgen", compiled, "--target", "web", "--omit-default-module-path", ...names, "--out-dir", folder]);
  await finish?.(at(`${folder}/warmline_bg.wasm`));
  writeFileSync(stamp, digest);
}

/**
 * Turns panics into bare traps, optimises for size, and packs with LZMA, which beats gzip by a fifth.
 * @param {string} file
 */
async function shrink(file) {
  const [{ default: binaryen }, { compress }] = await Promise.all([import("binaryen"), import(LZMA)]);
  const module = binaryen.readBinary(readFileSync(file));
  for (let index = 0; index < module.getNumFunctions(); index++) {
    const reference = module.getFunctionByIndex(index);
    const { name } = binaryen.getFunctionInfo(reference);
    // @ts-expect-error: binaryen's types leave out its `Function` class.
    if (PANIC.test(name)) binaryen.Function.setBody(reference, module.unreachable());
  }
  binaryen.setShrinkLevel(2);
  module.optimize();
  module.runPasses(["reorder-functions-by-name", "strip-producers", "strip-target-features"]);
  writeFileSync(`${file}.lzma`, compress(module.emitBinary(), 9));
}

/** @param {"release" | "quick"} profile */
export const buildFullWasm = (profile = "release") => compile("pkg/full", profile, []);

export async function buildWasm() {
  await buildFullWasm();
  await compile("pkg/lean", "lean", ["--features", "lean"], shrink);
}
