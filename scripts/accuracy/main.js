// Compares the model with the measurements in silicon/. With no option, it rewrites docs/accuracy.md and its plots.

import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { at, executable, fail, run } from "../shell.js";
import { corpora, family, load, predict, toCsv } from "./corpus.js";
import { curveTable } from "./curves.js";
import { plot } from "./plot.js";
import { publishedTable } from "./published.js";
import { choices, shortfalls } from "./score.js";
import { errorTable, publish, split, worstTable } from "./tables.js";

/** @typedef {import("./score.js").Trial} Trial */
/** @typedef {import("./corpus.js").Case} Case */
/** @typedef {import("./corpus.js").Corpus} Corpus */

const { values: options } = parseArgs({
  options: {
    corpus: { type: "string" },
    only: { type: "string" },
    device: { type: "string", default: "h200" },
    table: { type: "string" },
    "by-case": { type: "boolean" },
    record: { type: "string" },
    curves: { type: "string" },
    binary: { type: "string" },
    slack: { type: "string", default: "1" },
  },
});
if (!options.binary) run(["cargo", "build", "--release"]);
const binary = options.binary ?? executable("release");

/** The families that h100.toml is fitted to. */
const H100_FITTED = ["chase", "chunks", "copy", "dirty_limit", "l2_shared", "produce", "scatter"];

/** @param {Corpus} corpus */
const chosenIn = (corpus) =>
  corpus.cases.filter((each) => new RegExp(options.only ?? "").test(Object.values(each).join()));

/**
 * Predicts the chosen cases that a table has measurements for.
 * @param {Corpus} corpus
 * @param {string} device
 * @returns {Promise<Trial>}
 */
async function attempt(corpus, device, table = join(corpus.folder, `${device}.csv`)) {
  const measured = existsSync(table) ? load(table) : new Map();
  const known = chosenIn(corpus).filter((each) => measured.has(each.case));
  const predicted = await predict(binary, device, corpus, known);
  return { corpus: corpus.name, measured, predicted, names: known.map((each) => each.case) };
}

/** @type {(trial: Trial, test: (each: Case) => boolean) => Trial} */
function where(trial, test) {
  const cases = corpora.filter(({ name }) => name === trial.corpus).flatMap(({ cases }) => cases);
  const names = new Set(cases.filter(test).map((each) => each.case));
  return { ...trial, names: trial.names.filter((name) => names.has(name)) };
}

/** @type {(trial: Trial, ...roles: string[]) => Trial} */
const inRole = (trial, ...roles) => where(trial, ({ role }) => roles.includes(role));

/** The cases that a corpus's limits apply to. */
const core = (/** @type {Trial} */ trial) => inRole(trial, "fitted", "untuned");

/** @param {Trial} trial */
function missed(trial) {
  const groups = choices(trial).flatMap(({ group, right }) => (right ? [] : `\`${group}\``));
  return `The best hint is missed in ${groups.join(", ") || "no group"}.`;
}

/**
 * @param {Corpus} corpus
 * @param {Trial} trial
 */
function summary(corpus, trial) {
  const [predicted, measured] = ["0", "1"].map((run) => load(join(corpus.folder, "h200.csv"), run));
  /** @type {[string, Trial][]} */
  const rows = [
    [`**${corpus.label}**`, core(trial)],
    ["Of those, the untuned families", inRole(trial, "untuned")],
    ["Probes (fitted)", inRole(trial, "probe")],
    ["Further kernels (not fitted)", inRole(trial, "further")],
    ["One run against the other", { ...core(trial), predicted, measured }],
  ];
  return errorTable(rows, corpus.name);
}

/**
 * A corpus's held-out cases, as they were predicted before they were measured, and today.
 * @param {Corpus} corpus
 * @param {Trial} trial
 * @returns {[string, Trial][]}
 */
function blindRows(corpus, trial) {
  const today = inRole(trial, "held-out");
  if (!today.names.length) return [];
  return [
    [`${corpus.label}: first shot`, { ...today, predicted: load(join(corpus.folder, "h200-first-shot.csv")) }],
    [`${corpus.label}: today`, today],
  ];
}

/** Rewrites the manual's page, and returns the trials that must keep their limits. */
async function report() {
  /** @type {Trial[]} */
  const trials = [];
  for (const corpus of corpora) trials.push(await attempt(corpus, "h200"));
  const [[silicon, compiled, source], h100] = [trials, await attempt(corpora[0], "h100")];
  /** @type {[string, Trial][]} */
  const h100Parts = [
    ["Fitted", where(h100, (each) => H100_FITTED.includes(family(each.case)))],
    ["Not fitted on this card", where(h100, (each) => !H100_FITTED.includes(family(each.case)))],
  ];
  const summaries = corpora.map((corpus, n) => summary(corpus, trials[n])).join("\n\n");
  const blind = errorTable(corpora.flatMap((corpus, n) => blindRows(corpus, trials[n])));
  const worst = (/** @type {Trial} */ trial) => `${worstTable(split(core(trial), family))}\n\n${missed(core(trial))}`;
  const families = (/** @type {Trial} */ trial) =>
    errorTable(
      split(
        where(trial, ({ role }) => role !== "spilled"),
        family,
      ),
    );
  publish({
    summary: summaries,
    "held-out": blind,
    worst: worst(silicon),
    "worst-compiled": worst(compiled),
    families: trials.map(families).join("\n\n"),
    h100: errorTable(h100Parts),
    published: await publishedTable(binary),
  });
  const h200Plot = plot([
    { label: corpora[0].label, trial: where(silicon, ({ role }) => role !== "spilled") },
    { label: corpora[1].label, trial: compiled },
    { label: corpora[2].label, trial: source },
  ]);
  writeFileSync(at("docs/accuracy-h200.svg"), h200Plot);
  writeFileSync(at("docs/accuracy-h100.svg"), plot(h100Parts.map(([label, trial]) => ({ label, trial }))));
  console.log(`${summaries}\n\n${blind}`);
  return trials.map(core);
}

/** @param {Corpus[]} chosen */
async function show(chosen) {
  const trials = [];
  for (const corpus of chosen) {
    const trial = await attempt(corpus, options.device, options.table);
    if (!trial.names.length) continue;
    const rows = split(trial, options["by-case"] ? String : family);
    console.log(`${errorTable([...rows, [corpus.label, trial]], corpus.name)}\n\n${missed(trial)}\n`);
    trials.push(trial);
  }
  if (!trials.length) fail("None of these cases has been measured on this device.");
  return trials;
}

const chosen = corpora.filter(({ name }) => name === (options.corpus ?? name));
if (!chosen.length) fail(`The corpora are ${corpora.map(({ name }) => name).join(", ")}.`);
if (options.curves) {
  const curves = await curveTable(binary, options.curves);
  publish({ curves });
  console.log(curves);
} else if (options.record) {
  const predictions = [];
  for (const corpus of chosen) predictions.push(...(await predict(binary, options.device, corpus, chosenIn(corpus))));
  writeFileSync(options.record, toCsv(new Map(predictions)));
} else {
  const whole = !options.corpus && !options.only && !options.table && !options["by-case"] && options.device === "h200";
  const short = (whole ? await report() : await show(chosen)).flatMap((trial) =>
    shortfalls(trial, Number(options.slack)),
  );
  if (short.length) fail(`Beyond the limit: ${short.join("; ")}.`);
}
