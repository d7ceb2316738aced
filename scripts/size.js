// Has a release build optimise the simulator's inner loops for speed, and the rest for size.
//
// Cargo sets one level for a whole crate, and Rust's attribute for single functions is not yet stable. LLVM takes
// that attribute from a list of names, so a first pass, which optimises nothing, finds the names. Binaryen then tidies
// the linked module.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { namedInOrder } from "./order.js";
import { at, run } from "./shell.js";

/** @type {(...patterns: RegExp[]) => RegExp} */
const anyOf = (...patterns) => new RegExp(patterns.map(({ source }) => source).join("|"));

const HOT = /warmline::(exec|memory)::/;
/** The parts of those two that run seldom. */
const SELDOM = anyOf(
  /exec::(compile|faults|scout|spin|stuck|unknown)::/,
  /memory::(placement|history|uncore::start)::/,
  /(Machine|Uncore|Memory|Scheduler|Interpreter|Target)>::new/,
  /Machine>::(for_blocks|mean_work|fault|describe|coverage|busy_sms)/,
  /::sort::|::btree::|serde|drop_in_place|drop_slow|reserve_rehash/,
);

/** Generic functions whose instances compress better side by side than each inside its caller. */
const KEPT_WHOLE = anyOf(
  /^<alloc::vec::Vec>::(push|insert|remove|resize|retain|dedup_by|drain|splice|extend_\w+)$/,
  /^<(std|alloc)::collections::[\w:]+>::(insert|remove|get|get_mut|contains|contains_key|entry|or_default|or_insert)$/,
  /^<str>::(r?split\w*|strip_\w+|trim\w*|starts_with|ends_with|contains|r?find|lines|parse)$/,
  /^<alloc::(vec::Vec as core::clone::Clone>::clone|string::String as core::convert::From>::from)$/,
  /^<alloc::(boxed::Box|rc::Rc)>::new$/,
  /::(serialize_field|next_value|next_key)$/,
);
/** The instances that the simulator has no use for. */
const FRONT =
  /warmline::(lang|ptx|passes|scaffold|export|advise|compare|device|diagnostic)::|\b(str|String)\b|serde|Expr|Stmt/;

/** In V8, which unrolls for itself, the loops over a warp's lanes run no faster for being unrolled here. */
const LITTLE_UNROLLING = ["-unroll-full-max-count=4", "-unroll-allow-partial=false", "-unroll-runtime=false"];

/** Binaryen's other passes, and its `-Oz`, leave fewer bytes but no fewer once they are gzipped. */
const TIDYING = [
  "--optimize-instructions",
  "--precompute",
  "--rse",
  "--code-folding",
  "--remove-unused-names",
  "--merge-blocks",
  "--remove-unused-brs",
  "--vacuum",
  "--reorder-locals",
  "--dealign",
  "--duplicate-function-elimination",
];

/** Relative, as LLVM's arguments are split at spaces. */
const CODE = "target/unoptimised.ll";
const ATTRIBUTES = "target/attributes.csv";
const CACHE = "target/size-cache";

/** A function in `CODE`: its name in a comment, then its symbol. */
const DEFINITION = /^; (.+)\n(?:; Function Attrs.*\n)?define [^@]*@([\w.$]+)/gm;

/** @type {(name: string) => string} */
function withoutGenerics(name) {
  const shorter = name.replace(/(?<=\w)(::)?<(->|[^<>])*>/g, "");
  return shorter === name ? name : withoutGenerics(shorter);
}

/** @param {string} name */
function attributesOf(name) {
  if (HOT.test(name) && !SELDOM.test(name)) return [];
  const isKeptWhole = FRONT.test(name) && KEPT_WHOLE.test(withoutGenerics(name));
  return isKeptWhole ? ["minsize", "optsize", "noinline"] : ["minsize", "optsize"];
}

/** @param {(...args: string[]) => void} compile Runs `cargo rustc` with these further arguments. */
export function compileSmall(compile) {
  const dependenciesSmall = ["--config", 'profile.release.package."*".opt-level="z"'];
  // In this scheme, a generic function's name says whose types it was made for.
  const fullNames = "-Csymbol-mangling-version=v0";
  // Rust inlines before LLVM does, whatever a function's attributes, unless the build is incremental.
  const common = [...dependenciesSmall, "--", fullNames, `-Cincremental=${CACHE}`];
  // That cache does not see a change of attributes.
  const dropCache = () => rmSync(at(CACHE), { recursive: true, force: true });
  dropCache();
  mkdirSync(at("target"), { recursive: true });
  compile(...common, "-Cno-prepopulate-passes", "-Clto=off", `--emit=llvm-ir=${CODE}`);

  const definitions = [...readFileSync(at(CODE), "latin1").matchAll(DEFINITION)];
  const rows = definitions.flatMap(([, name, symbol]) => attributesOf(name).map((each) => `${symbol},${each}\n`));
  writeFileSync(at(ATTRIBUTES), rows.join(""));
  const forLlvm = [`-forceattrs-csv-path=${ATTRIBUTES}`, ...LITTLE_UNROLLING];
  compile(...common, ...forLlvm.map((flag) => `-Cllvm-args=${flag}`));
  dropCache();
}

/** @param {string} module A path. */
export function shrink(module) {
  const optimise = (/** @type {string[]} */ ...passes) => run(["wasm-opt", module, "-o", module, ...passes]);
  // Some make work for those before them.
  optimise(...TIDYING, ...TIDYING);
  writeFileSync(module, namedInOrder(readFileSync(module)));
  optimise("--reorder-functions-by-name");
}
