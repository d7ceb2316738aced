// The measured cases of silicon/, as jobs.

import { readFileSync } from "node:fs";
import { at } from "../scripts/shell.js";

const read = (path) => readFileSync(at(`silicon/${path}`), "utf8");

function records(path) {
  const [head, ...rows] = read(path)
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  return rows.map((cells) => Object.fromEntries(head.map((name, column) => [name, cells[column]])));
}

const pairs = (text, convert) =>
  Object.fromEntries(Array.from(text.matchAll(/(\w+)=(\S+)/g), ([, name, value]) => [name, convert(value)]));

/** `sectors` is how many reached L1 on the real chip, which says how long a case is. */
export function corpus() {
  const sectors = new Map();
  for (const row of records("h200.csv").filter(({ run }) => run === "0")) {
    const counts = Object.keys(row).filter((key) => /^l1_.*sectors$/.test(key));
    sectors.set(
      row.case,
      counts.reduce((sum, key) => sum + Number(row[key]), sectors.get(row.case) ?? 0),
    );
  }
  return records("cases.csv")
    .filter(({ case: name, role }) => ["fitted", "untuned"].includes(role) && sectors.has(name))
    .map(({ case: name, pattern, set, hint }) => ({
      name,
      family: name.split("-")[0],
      sectors: sectors.get(name),
      source: read(`patterns/${pattern}.pattern`),
      options: { set: pairs(set, Number), hints: pairs(hint, (hints) => hints.replaceAll("+", ",")) },
    }));
}
