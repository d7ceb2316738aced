// Has a release build optimise the simulator's inner loops for speed, and the rest for size.
//
// Cargo sets one level for a whole crate, and Rust's attribute for single functions is not yet stable. LLVM takes
// that attribute from a list of names, so a first pass, which optimises nothing, finds the names.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { at } from "./shell.js";

/** Matches the mangled names of `exec`, but for `exec::compile`, and of `memory`. */
const HOT = /8warmline(4exec(?!7compile)|6memory)/;

/** Relative, as LLVM's arguments are split at spaces. */
const CODE = "target/unoptimised.ll";
const ATTRIBUTES = "target/attributes.csv";

/** @param {(...args: string[]) => void} compile Runs `cargo rustc` with these further arguments. */
export function compileSmall(compile) {
  const dependenciesSmall = ["--config", 'profile.release.package."*".opt-level="z"'];
  // In this scheme, a generic function's name says whose types it was made for.
  const common = [...dependenciesSmall, "--", "-Csymbol-mangling-version=v0"];
  mkdirSync(at("target"), { recursive: true });
  compile(...common, "-Cno-prepopulate-passes", "-Clto=off", `--emit=llvm-ir=${CODE}`);

  const names = [...readFileSync(at(CODE), "latin1").matchAll(/^define [^@]*@([\w.$]+)/gm)].map(([, name]) => name);
  const cold = names.filter((name) => !HOT.test(name));
  writeFileSync(at(ATTRIBUTES), cold.map((name) => `${name},minsize\n${name},optsize\n`).join(""));
  compile(...common, `-Cllvm-args=-forceattrs-csv-path=${ATTRIBUTES}`);
}
