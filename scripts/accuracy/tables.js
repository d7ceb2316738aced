// Markdown tables of errors, and their places in docs/accuracy.md.

import { readFileSync, writeFileSync } from "node:fs";
import { at, fail } from "../shell.js";
import { groupBy, mean } from "./corpus.js";
import { BEST_HINT, choices, EFFECT, effects, FIGURES, meanError } from "./score.js";

/** @typedef {import("./score.js").Trial} Trial */

const figures = Object.values(FIGURES);

/** @param {(string | number)[][]} rows The header, then the body. */
export function markdown([header, ...body]) {
  const widths = header.map((_, column) => Math.max(...[header, ...body].map((row) => `${row[column]}`.length)));
  const rule = widths.map((width, column) => (column ? ":".padStart(width, "-") : "-".repeat(width)));
  const pad = (/** @type {string} */ cell, /** @type {number} */ column) =>
    column ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  return [header, rule, ...body].map((row) => `| ${row.map(String).map(pad).join(" | ")} |`).join("\n");
}

/** @param {[string, Trial]} row */
function errorRow([label, trial]) {
  const errors = [...figures.map(({ miss }) => meanError(trial, miss)), mean(effects(trial))];
  const groups = choices(trial);
  const picked = groups.length ? `${groups.filter(({ right }) => right).length} of ${groups.length}` : "-";
  return [label, trial.names.length, ...errors.map((error) => (Number.isNaN(error) ? "-" : error.toFixed(2))), picked];
}

/**
 * @param {[string, Trial][]} rows
 * @param {import("./corpus.js").CorpusName} [corpus] Whose limits and goals end the table.
 */
export function errorTable(rows, corpus) {
  const columns = [...figures, EFFECT, BEST_HINT];
  const boundRow = (/** @type {string} */ label, /** @type {number} */ which) =>
    corpus
      ? [[label, "", ...columns.map((column) => `${column.bounds[corpus][which]}${column === BEST_HINT ? "%" : ""}`)]]
      : [];
  return markdown([
    ["Mean error", "Cases", ...columns.map(({ label }) => label)],
    ...rows.filter(([, trial]) => trial.names.length).map(errorRow),
    ...boundRow("*Limit*", 0),
    ...boundRow("*Goal*", 1),
  ]);
}

/**
 * One row for each group of cases.
 * @param {Trial} trial
 * @param {(name: string) => string} groupOf
 * @returns {[string, Trial][]}
 */
export function split(trial, groupOf) {
  return [...groupBy(trial.names, groupOf)].map(([label, names]) => [label, { ...trial, names }]);
}

/**
 * For each figure, the three groups with the largest errors.
 * @param {[string, Trial][]} groups
 */
export function worstTable(groups) {
  const rows = [FIGURES.l1, FIGURES.l2, FIGURES.fabric, FIGURES.reads, FIGURES.writes, FIGURES.time].map((figure) => {
    const errors = groups.map(([label, trial]) => ({ label, error: meanError(trial, figure.miss) || 0 }));
    const worst = errors.toSorted((a, b) => b.error - a.error).slice(0, 3);
    return [figure.label, ...worst.map(({ label, error }) => `\`${label}\` ${error.toFixed(1)}`)];
  });
  return markdown([["Figure", "Worst", "Second", "Third"], ...rows]);
}

/** @param {Record<string, string>} sections What goes between `<!-- NAME -->` and `<!-- /NAME -->`. */
export function publish(sections) {
  const path = at("docs/accuracy.md");
  let page = readFileSync(path, "utf8");
  for (const [name, text] of Object.entries(sections)) {
    const place = new RegExp(`<!-- ${name} -->[^]*<!-- /${name} -->`);
    if (!place.test(page)) fail(`docs/accuracy.md has no markers for "${name}".`);
    page = page.replace(place, () => `<!-- ${name} -->\n\n${text}\n\n<!-- /${name} -->`);
  }
  writeFileSync(path, page);
}
