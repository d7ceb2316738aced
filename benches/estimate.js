// `--estimate` against the exact run, natively, on all three corpora and the examples.

import { readdirSync, readFileSync } from "node:fs";
import { at } from "../scripts/shell.js";
import { corpus } from "./corpus.js";
import { native } from "./hosts.js";
import { mean, median, printTable } from "./table.js";

/** An exact run of more seconds than this is long. */
const LONG = 0.5;

const points = (key) => (exact, estimate) => 100 * Math.abs((estimate.rates[key] ?? 0) - (exact.rates[key] ?? 0));
const percent = (read) => (exact, estimate) => (100 * Math.abs(read(estimate) - read(exact))) / (read(exact) || 1);

const ERRORS = {
  "Time, % off": percent(({ time_ns }) => time_ns),
  "DRAM bytes, % off": percent(({ bytes }) => bytes.dram_to_l2 + bytes.l2_to_dram),
  "L1 hit rate, points off": points("l1_hit"),
  "L2 hit rate, points off": points("l2_read_hit"),
};

function examples() {
  const folder = at("examples");
  const names = readdirSync(folder).filter((name) => name.endsWith(".pattern"));
  return names.map((name) => ({ name, folder, source: readFileSync(at(`examples/${name}`), "utf8") }));
}

function row(title, runs, read, worstOf) {
  const values = runs.map(read);
  const worst = worstOf(...values);
  const figures = [mean(values), median(values), worst].map((value) => value.toFixed(1));
  return [title, runs.length, ...figures, `\`${runs[values.indexOf(worst)].name}\``];
}

export function estimate() {
  const cases = [...["silicon", "compiled", "source"].flatMap((name) => corpus(name)), ...examples()];
  const runs = cases.map(({ name, source, options, folder }) => {
    const [exact, estimate] = [options, { ...options, estimate: true }].map((each) => native(source, each, folder));
    const counters = [exact, estimate].map(({ report }) => report.total.counters);
    const gain = exact.seconds / estimate.seconds;
    return { name, counters, gain, isLong: exact.seconds > LONG, isSampled: estimate.report.estimated };
  });
  const [long, sampled] = [runs.filter((run) => run.isLong), runs.filter((run) => run.isSampled)];
  const sampledLong = long.filter((run) => run.isSampled);
  printTable(
    `Estimates of ${runs.length} cases`,
    ["", "Cases", "Mean", "Median", "Worst", "In"],
    [
      ...Object.entries(ERRORS).map(([title, error]) => row(title, sampled, (run) => error(...run.counters), Math.max)),
      row("Times faster, on long runs", long, (run) => run.gain, Math.min),
      row("The same, where sampled", sampledLong, (run) => run.gain, Math.min),
    ],
  );
}
