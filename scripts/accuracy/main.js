// Compares the model with the measurements in silicon/. With no option, it rewrites docs/accuracy.md and its plots.

import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { at, executable, fail, run } from "../shell.js";
import { cases, family, load, predict, toCsv } from "./corpus.js";
import { curveTable } from "./curves.js";
import { plot } from "./plot.js";
import { publishedTable } from "./published.js";
import { choices, shortfalls } from "./score.js";
import { errorTable, publish, split, worstTable } from "./tables.js";

/** @typedef {import("./score.js").Trial} Trial */
/** @typedef {import("./corpus.js").Case} Case */

const { values: options } = parseArgs({
  options: {
    only: { type: "string" },
    device: { type: "string", default: "h200" },
    table: { type: "string" },
    "by-case": { type: "boolean" },
    record: { type: "string" },
    curves: { type: "string" },
    binary: { type: "string" },
  },
});
if (!options.binary) run(["cargo", "build", "--release"]);
const binary = options.binary ?? executable("release");

/** The families that h100.toml is fitted to. */
const H100_FITTED = ["chase", "chunks", "copy", "dirty_limit", "l2_shared", "produce", "scatter"];

/**
 * Predicts the chosen cases that a table has measurements for.
 * @param {string} device
 * @param {Case[]} chosen
 * @returns {Promise<Trial>}
 */
async function attempt(device, chosen, table = at(`silicon/${device}.csv`)) {
  const measured = load(table);
  const known = chosen.filter((each) => measured.has(each.case));
  if (!known.length) fail(`${table} has none of these cases.`);
  return { measured, predicted: await predict(binary, device, known), names: known.map((each) => each.case) };
}

/** @type {(trial: Trial, test: (each: Case) => boolean) => Trial} */
function where(trial, test) {
  const names = cases.filter(test).map((each) => each.case);
  return { ...trial, names: trial.names.filter((name) => names.includes(name)) };
}

/** @type {(trial: Trial, ...roles: string[]) => Trial} */
const inRole = (trial, ...roles) => where(trial, ({ role }) => roles.includes(role));

/** @param {Trial} trial */
function missed(trial) {
  const groups = choices(trial).flatMap(({ group, right }) => (right ? [] : `\`${group}\``));
  return `The best hint is missed in ${groups.join(", ") || "no group"}.`;
}

async function report() {
  const [h200, h100] = [await attempt("h200", cases), await attempt("h100", cases)];
  const table = at("silicon/h200.csv");
  const [corpus, heldOut] = [inRole(h200, "fitted", "untuned"), inRole(h200, "held-out", "held-out-2")];
  const firstShot = { ...h200, predicted: load(at("silicon/h200-first-shot.csv")) };
  const h100Fitted = where(h100, (each) => H100_FITTED.includes(family(each.case)));
  const h100Rest = where(h100, (each) => !H100_FITTED.includes(family(each.case)));
  const summary = errorTable(
    [
      ["**The corpus**", corpus],
      ["Its fitted families", inRole(h200, "fitted")],
      ["Its untuned families", inRole(h200, "untuned")],
      ["Probes (fitted)", inRole(h200, "probe")],
      [
        "One run of the corpus against the other",
        { ...corpus, predicted: load(table, "0"), measured: load(table, "1") },
      ],
    ],
    { targets: true },
  );
  const blind = errorTable([
    ["First batch, first shot", inRole(firstShot, "held-out", "spilled")],
    ["The same without the cases that spilled", inRole(firstShot, "held-out")],
    ["Those today", inRole(h200, "held-out")],
    ["Second batch, first shot", inRole(firstShot, "held-out-2")],
    ["Second batch, today", inRole(h200, "held-out-2")],
  ]);
  publish({
    summary,
    "held-out": blind,
    worst: `${worstTable(split(corpus, family))}\n\n${missed(corpus)}`,
    "worst-held-out": `${worstTable(split(heldOut, family))}\n\n${missed(heldOut)}`,
    families: errorTable(split(inRole(h200, "fitted", "untuned", "probe", "held-out", "held-out-2"), family)),
    h100: errorTable([
      ["Fitted", h100Fitted],
      ["Not fitted on this card", h100Rest],
    ]),
    published: await publishedTable(binary),
  });
  const h200Plot = plot([
    { label: "Fitted families and probes", trial: inRole(h200, "fitted", "probe") },
    { label: "Untuned families", trial: inRole(h200, "untuned") },
    { label: "Held-out kernels, today", trial: heldOut },
  ]);
  const h100Plot = plot([
    { label: "Fitted", trial: h100Fitted },
    { label: "Not fitted on this card", trial: h100Rest },
  ]);
  writeFileSync(at("docs/accuracy-h200.svg"), h200Plot);
  writeFileSync(at("docs/accuracy-h100.svg"), h100Plot);
  console.log(`${summary}\n\n${blind}`);
  return corpus;
}

/** @param {Case[]} chosen */
async function show(chosen) {
  const trial = await attempt(options.device, chosen, options.table);
  const rows = split(trial, options["by-case"] ? String : family);
  console.log(`${errorTable([...rows, ["All", trial]], { targets: true })}\n\n${missed(trial)}`);
  return trial;
}

const chosen = cases.filter((each) => new RegExp(options.only ?? "").test(Object.values(each).join()));
if (options.curves) {
  const curves = await curveTable(binary, options.curves);
  publish({ curves });
  console.log(curves);
} else if (options.record) {
  writeFileSync(options.record, toCsv(await predict(binary, options.device, chosen)));
} else {
  const whole = !options.only && !options.table && !options["by-case"] && options.device === "h200";
  const short = shortfalls(whole ? await report() : await show(chosen));
  if (short.length) fail(`Beyond the limit: ${short.join("; ")}.`);
}
