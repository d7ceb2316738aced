// Has a release build optimise the simulator's inner loops for speed, and the rest for size.
//
// Cargo sets one level for a whole crate, and Rust's attribute for single functions is not yet stable. LLVM takes
// that attribute from a list of names, so a first pass, which optimises nothing, finds the names. Binaryen then tidies
// the linked module, and the other files here make its bytes repeat, for gzip.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { at, run } from "../shell.js";
import { withBodies } from "./binary.js";
import { withCopiesSpeltOut } from "./copies.js";
import { withLocalsAlike } from "./locals.js";
import { namedInOrder } from "./order.js";
import { withSlotsInLocals } from "./slots.js";

/** @type {(...patterns: RegExp[]) => RegExp} */
const anyOf = (...patterns) => new RegExp(patterns.map(({ source }) => source).join("|"));

const HOT = /warmline::(exec|memory)::/;
/** The parts of those two that run seldom. */
const SELDOM = anyOf(
  /exec::(compile|faults|lengths|load_store::ascend|npu_core|scout|spin|stall|stuck|unknown)::/,
  /memory::(placement|history|uncore::start)::/,
  /Interpreter>::skip_unknown_branch|Warp>::meet|Memory>::busy|L2>::contents/,
  /(Machine|World|Uncore|Memory|Scheduler|Interpreter|Target)>::new/,
  /Machine>::(for_blocks|mean_work|fault|describe|coverage|busy_sms|find_progress|suspects|run_ahead|fork)/,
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

const OURS = /^<?warmline::(?!ir::|exec::(?!compile)|memory::)(?!.*closure)/;
/** One of those functions with more lines of LLVM's code than this compresses better whole too. */
const SHORT = 100;

const FOR_LLVM = [
  // In V8, which unrolls for itself, the loops over a warp's lanes run no faster for being unrolled here.
  "-unroll-full-max-count=4",
  "-unroll-allow-partial=false",
  "-unroll-runtime=false",
  // Nor does it gain by the counters that LLVM adds to loops, or by the values that it keeps for later.
  "-disable-lsr",
  "-disable-machine-licm",
  "-disable-licm-promotion",
  "-enable-pre=false",
  "-enable-load-pre=false",
  // Copies go through `memory.copy`, until `copies.js` spells out the simulator's.
  "-max-store-memcpy=1",
];

/** Binaryen's other passes, and its `-Oz`, leave fewer bytes but no fewer once they are gzipped. */
const TIDYING = [
  "--optimize-added-constants",
  "--precompute",
  "--rse",
  "--remove-unused-names",
  "--merge-blocks",
  "--remove-unused-brs",
  "--vacuum",
  "--dealign",
  "--duplicate-function-elimination",
];
const BETWEEN_TIDYINGS = [
  "--ssa-nomerge",
  "--optimize-added-constants-propagate",
  "--simplify-locals-nostructure",
  "--dae",
  "--coalesce-locals",
  "--code-folding",
];
/** The lowest addresses are the far end of the stack. */
const SETTINGS = ["--debuginfo", "--low-memory-unused"];

/** Relative, as LLVM's arguments are split at spaces. */
const CODE = "target/unoptimised.ll";
const ATTRIBUTES = "target/attributes.csv";
const CACHE = "target/size-cache";

/** A function in `CODE`: its name in a comment, its attributes in another, then its symbol and its body. */
const DEFINITION = /^; (.+)\n(; Function Attrs.*\n)?define [^@]*@([\w.$]+)([\s\S]*?)\n}$/gm;

/** @type {(name: string) => string} */
function withoutGenerics(name) {
  const shorter = name.replace(/(?<=\w)(::)?<(->|[^<>])*>/g, "");
  return shorter === name ? name : withoutGenerics(shorter);
}

/** @type {(name: string, attributes: string, body: string) => string[]} */
function attributesOf(name, attributes, body) {
  if (HOT.test(name) && !SELDOM.test(name) && !attributes.includes(" cold ")) return [];
  const isLong = OURS.test(name) && !attributes.includes("alwaysinline") && body.split("\n").length > SHORT;
  const isKeptWhole = isLong || (FRONT.test(name) && KEPT_WHOLE.test(withoutGenerics(name)));
  return isKeptWhole ? ["minsize", "optsize", "noinline"] : ["minsize", "optsize"];
}

/**
 * Returns the symbols of the functions that are optimised for speed.
 * @param {string[]} cargo The command, `cargo rustc` and its arguments.
 * @param {Record<string, string>} rust Its environment.
 */
export function compileSmall(cargo, rust) {
  // This lets a stable compiler leave out a panic's file and line. Its check and its message stay.
  const env = { ...rust, RUSTC_BOOTSTRAP: "warmline" };
  const dependenciesSmall = ["--config", 'profile.release.package."*".opt-level="z"'];
  // In this scheme, a generic function's name says whose types it was made for.
  const fullNames = "-Csymbol-mangling-version=v0";
  // Rust inlines before LLVM does, whatever a function's attributes, unless the build is incremental.
  const common = [...dependenciesSmall, "--", fullNames, `-Cincremental=${CACHE}`];
  const compile = (/** @type {string[]} */ ...flags) => run([...cargo, ...common, ...flags], { env });
  // That cache does not see a change of attributes.
  const dropCache = () => rmSync(at(CACHE), { recursive: true, force: true });
  dropCache();
  mkdirSync(at("target"), { recursive: true });
  compile("-Cno-prepopulate-passes", "-Clto=off", `--emit=llvm-ir=${CODE}`);

  const definitions = readFileSync(at(CODE), "latin1").matchAll(DEFINITION);
  const functions = Array.from(definitions, ([, name, attributes = "", symbol, body]) => ({
    symbol,
    added: attributesOf(name, attributes, body),
  }));
  writeFileSync(
    at(ATTRIBUTES),
    functions.flatMap(({ symbol, added }) => added.map((it) => `${symbol},${it}\n`)).join(""),
  );
  const forLlvm = [`-forceattrs-csv-path=${ATTRIBUTES}`, ...FOR_LLVM].map((flag) => `-Cllvm-args=${flag}`);
  compile("-Zlocation-detail=none", ...forLlvm);
  dropCache();
  return new Set(functions.filter(({ added }) => added.length === 0).map(({ symbol }) => symbol));
}

/**
 * @param {string} module A path. Its functions are named by their symbols.
 * @param {Set<string>} fast
 */
export function shrink(module, fast) {
  const optimise = (/** @type {string[]} */ ...passes) => run(["wasm-opt", module, "-o", module, ...passes]);
  // Some make work for those before them.
  optimise(...SETTINGS, ...TIDYING, ...BETWEEN_TIDYINGS, ...TIDYING);
  const recoded = withBodies(readFileSync(module), (body, symbol) =>
    withLocalsAlike(fast.has(symbol) ? withCopiesSpeltOut(body) : withSlotsInLocals(body)),
  );
  writeFileSync(module, namedInOrder(recoded));
  optimise("--reorder-functions-by-name", "--strip-producers");
}
