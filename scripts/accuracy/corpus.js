// Reads the cases and tables in silicon/, and predicts cases with the command line.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { at, target } from "../shell.js";

/** @typedef {Record<string, number>} Counters */
/** @typedef {Map<string, Counters[]>} Results For each case, one entry a launch. */
/** @typedef {{ case: string, role: string, pattern: string, set: string, hint: string }} Case */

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

export const cases = /** @type {Case[]} */ (rows(at("silicon/cases.csv")));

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

/** @param {Case} each */
export function commandLine(each) {
  return [
    at(`silicon/patterns/${each.pattern}.pattern`),
    ...words(each.set).flatMap((change) => ["--set", change]),
    ...words(each.hint).flatMap((change) => ["--hint", change.replaceAll("+", ",")]),
  ];
}

/**
 * Runs `warmline run` for each list of arguments, on every core. Results are kept until an input changes.
 * @param {string} binary
 * @param {string[][]} commands
 * @returns {Promise<Counters[][]>}
 */
export async function simulate(binary, commands) {
  const folder = join(target, "accuracy");
  mkdirSync(folder, { recursive: true });
  const program = createHash("sha256").update(readFileSync(binary));
  /** @type {Counters[][]} */
  const results = [];
  const queue = commands.entries();
  async function work() {
    for (const [index, args] of queue) {
      const inputs = args.map((arg) => (existsSync(arg) ? readFileSync(arg, "utf8") : arg));
      const file = join(folder, program.copy().update(JSON.stringify(inputs)).digest("hex"));
      if (!existsSync(file)) {
        const { stdout } = await promisify(execFile)(binary, ["run", ...args, "--json"], { maxBuffer: 2 ** 28 });
        /** @type {{ launches: { counters: Counters }[] }} */
        const report = JSON.parse(stdout);
        writeFileSync(file, JSON.stringify(report.launches.map((launch) => launch.counters)));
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
 * @param {Case[]} chosen
 * @returns {Promise<Results>}
 */
export async function predict(binary, device, chosen) {
  const commands = chosen.map((each) => [...commandLine(each), "--device", device]);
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
    launches.map((counters, launch) => [name, launch, ...keys.map((key) => Math.round(counters[key]))]),
  );
  return `${[["case", "launch", ...keys], ...lines].join("\n")}\n`;
}
