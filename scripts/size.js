// Has a release build optimise the simulator's inner loops for speed, and the rest for size.
//
// Cargo sets one level for a whole crate, and Rust's attribute for single functions is not yet stable. LLVM takes
// that attribute from a list of names, so a first pass, which optimises nothing, finds the names.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { namedInOrder } from "./order.js";
import { at, run } from "./shell.js";

/** These match mangled names: of `exec` and `memory`, and of their parts that run seldom. */
const HOT = /8warmline(4exec|6memory)/;
const SELDOM =
  /4exec(7compile|6faults|5scout|4spin|5stuck|7unknown)|6memory(9placement|7history|6uncore5start)|4sort|5btree|drop_in_place|(Machine|Uncore|Memory|Scheduler|Interpreter|Target)3new/;

/** Binaryen's other passes, and its `-Oz`, leave fewer bytes but no fewer once they are gzipped. */
const TIDYING = ["--optimize-instructions", "--rse", "--code-folding", "--vacuum", "--reorder-locals"];

/** Relative, as LLVM's arguments are split at spaces. */
const CODE = "target/unoptimised.ll";
const ATTRIBUTES = "target/attributes.csv";
const CACHE = "target/size-cache";

/** @param {(...args: string[]) => void} compile Runs `cargo rustc` with these further arguments. */
export function compileSmall(compile) {
  const dependenciesSmall = ["--config", 'profile.release.package."*".opt-level="z"'];
  // In this scheme, a generic function's name says whose types it was made for.
  const fullNames = "-Csymbol-mangling-version=v0";
  // Rust inlines before LLVM does, whatever a function's attributes, unless the build is incremental.
  const common = [...dependenciesSmall, "--", fullNames, `-Cincremental=${CACHE}`];
  mkdirSync(at("target"), { recursive: true });
  compile(...common, "-Cno-prepopulate-passes", "-Clto=off", `--emit=llvm-ir=${CODE}`);

  const names = [...readFileSync(at(CODE), "latin1").matchAll(/^define [^@]*@([\w.$]+)/gm)].map(([, name]) => name);
  const cold = names.filter((name) => !HOT.test(name) || SELDOM.test(name));
  writeFileSync(at(ATTRIBUTES), cold.map((name) => `${name},minsize\n${name},optsize\n`).join(""));
  compile(...common, `-Cllvm-args=-forceattrs-csv-path=${ATTRIBUTES}`);
  rmSync(at(CACHE), { recursive: true });
}

/** @param {string} module A path. */
export function shrink(module) {
  const optimise = (/** @type {string[]} */ ...passes) => run(["wasm-opt", module, "-o", module, ...passes]);
  optimise(...TIDYING);
  writeFileSync(module, namedInOrder(readFileSync(module)));
  optimise("--reorder-functions-by-name");
}
