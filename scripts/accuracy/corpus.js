// Reads the cases and tables in silicon/, and predicts cases with the command line.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { at, target } from "../shell.js";

/** @typedef {Record<string, number>} Counters */
/** @typedef {Map<string, Counters[]>} Results For each case, one entry a launch. */
/** @typedef {{ case: string, role: string, pattern: string, set: string, hint: string, setting?: string }} Case */
/** @typedef {"silicon" | "compiled" | "source"} CorpusName */
/** @typedef {{ name: CorpusName, label: string, folder: string, cases: Case[] }} Corpus */

const scratch = join(target, "accuracy");
mkdirSync(scratch, { recursive: true });

export const mean = (/** @type {number[]} */ values) => values.reduce((sum, value) => sum + value, 0) / values.length;
export const family = (/** @type {string} */ name) => name.split("-")[0];
const words = (/** @type {string} */ text) => text.split(" ").filter(Boolean);

/**
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => string} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

/** @param {string} path A CSV file that quotes no field. */
function rows(path) {
  const lines = readFileSync(path, "utf8").trim();
  const [header, ...body] = lines.split(/\r?\n/).map((line) => line.split(","));
  return body.map((fields) => Object.fromEntries(header.map((key, column) => [key, fields[column]])));
}

/** @type {(name: CorpusName, label: string, folder: string) => Corpus} */
function open(name, label, folder) {
  return { name, label, folder: at(folder), cases: /** @type {Case[]} */ (rows(at(`${folder}/cases.csv`))) };
}

export const corpora = [
  open("silicon", "Patterns, as written", "silicon"),
  open("compiled", "PTX from Triton and nvcc", "silicon/compiled"),
  open("source", "CUDA, as nvcc compiles it", "silicon/source"),
];

/**
 * Each launch's counters, averaged over the runs (or those of one run).
 * @param {string} path
 * @param {string} [run]
 * @returns {Results}
 */
export function load(path, run) {
  const chosen = rows(path).filter((row) => run === undefined || row.run === run);
  const average = (/** @type {Record<string, string>[]} */ runs) =>
    Object.fromEntries(Object.keys(runs[0]).map((key) => [key, mean(runs.map((row) => Number(row[key])))]));
  const launches = (/** @type {Record<string, string>[]} */ all) => [...groupBy(all, (row) => row.launch).values()];
  return new Map([...groupBy(chosen, (row) => row.case)].map(([name, all]) => [name, launches(all).map(average)]));
}

/**
 * The case's pattern, with its `set` lines before the launch.
 * @param {Corpus} corpus
 * @param {Case} each
 */
export function source(corpus, each) {
  const text = readFileSync(join(corpus.folder, "patterns", `${each.pattern}.pattern`), "utf8");
  const lines = words(each.setting ?? "").map((setting) => `set ${setting};\n`);
  return text.replace(/^(?=\w+<<<)/m, () => lines.join(""));
}

/**
 * @param {Corpus} corpus
 * @param {Case} each
 */
function commandLine(corpus, each) {
  const file = join(scratch, `${each.case}.pattern`);
  writeFileSync(file, source(corpus, each));
  return [
    file,
    ...["-I", join(corpus.folder, "patterns")],
    ...words(each.set).flatMap((change) => ["--set", change]),
    ...words(each.hint).flatMap((change) => ["--hint", change.replaceAll("+", ",")]),
  ];
}

/**
 * What an argument stands for: a file's bytes, those of a folder's files, or itself.
 * @param {string} arg
 * @returns {(Buffer | string)[]}
 */
function contents(arg) {
  if (!existsSync(arg)) return [arg];
  return statSync(arg).isFile() ? [readFileSync(arg)] : readdirSync(arg).flatMap((name) => contents(join(arg, name)));
}

/**
 * Runs `warmline run` for each list of arguments, on every core. Results are kept until an input changes.
 * @param {string} binary
 * @param {string[][]} commands
 * @returns {Promise<Counters[][]>}
 */
export async function simulate(binary, commands) {
  const program = createHash("sha256").update(readFileSync(binary));
  /** @type {Counters[][]} */
  const results = [];
  const queue = commands.entries();
  async function work() {
    for (const [index, args] of queue) {
      const inputs = args.flatMap(contents).reduce((hash, input) => hash.update(input).update("\0"), program.copy());
      const file = join(scratch, inputs.digest("hex"));
      if (!existsSync(file)) {
        const { stdout } = await promisify(execFile)(binary, ["run", ...args, "--json"], { maxBuffer: 2 ** 28 });
        /** @type {{ launches: { counters: Counters, time_margin: number }[] }} */
        const report = JSON.parse(stdout);
        const launches = report.launches.map(({ counters, time_margin }) => ({ ...counters, time_margin }));
        writeFileSync(file, JSON.stringify(launches));
      }
      results[index] = JSON.parse(readFileSync(file, "utf8"));
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  return results;
}

/**
 * @param {string} binary
 * @param {string} device
 * @param {Corpus} corpus
 * @param {Case[]} chosen
 * @returns {Promise<Results>}
 */
export async function predict(binary, device, corpus, chosen) {
  const commands = chosen.map((each) => [...commandLine(corpus, each), "--device", device]);
  const results = await simulate(binary, commands);
  return new Map(chosen.map((each, index) => [each.case, results[index]]));
}

/**
 * Predictions as a table that `load` reads.
 * @param {Results} results
 */
export function toCsv(results) {
  const columns = Object.keys(rows(at("silicon/h200.csv"))[0]);
  const keys = columns.slice(columns.indexOf("load_requests"), columns.indexOf("time_ns") + 1);
  const lines = [...results].flatMap(([name, launches]) =>
    launches.map((counters, launch) => [
      name,
      launch,
      ...keys.map((key) => Math.round(counters[key])),
      counters.time_margin,
    ]),
  );
  return `${[["case", "launch", ...keys, "time_margin"], ...lines].join("\n")}\n`;
}
