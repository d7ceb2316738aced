// `--estimate` against the exact run, natively, on the corpus's longest cases.

import { corpus } from "./corpus.js";
import { native } from "./hosts.js";
import { mean, median, printTable } from "./table.js";

const CASES = 50;

const points = (key) => (exact, estimate) => 100 * Math.abs((estimate.rates[key] ?? 0) - (exact.rates[key] ?? 0));
const percent = (read) => (exact, estimate) => (100 * Math.abs(read(estimate) - read(exact))) / (read(exact) || 1);

const ERRORS = {
  "L1 hit rate, points off": points("l1_hit"),
  "L2 hit rate, points off": points("l2_read_hit"),
  "DRAM bytes, % off": percent(({ bytes }) => bytes.dram_to_l2 + bytes.l2_to_dram),
  "Time, % off": percent(({ time_ns }) => time_ns),
};

export function estimate() {
  const longest = corpus()
    .sort((a, b) => b.sectors - a.sectors)
    .slice(0, CASES);
  const runs = longest.map(({ source, options }) => [
    native(source, options),
    native(source, { ...options, estimate: true }),
  ]);

  const row = (title, values, worstOf) => {
    const worst = worstOf(...values);
    const figures = [mean(values), median(values), worst].map((value) => value.toFixed(1));
    return [title, ...figures, `\`${longest[values.indexOf(worst)].name}\``];
  };
  const counters = runs.map((pair) => pair.map(({ report }) => report.total.counters));
  printTable(
    `The estimate on the ${CASES} longest cases`,
    ["", "Mean", "Median", "Worst", "In"],
    [
      row(
        "Times faster",
        runs.map(([exact, sampled]) => exact.seconds / sampled.seconds),
        Math.min,
      ),
      ...Object.entries(ERRORS).map(([title, error]) =>
        row(
          title,
          counters.map((pair) => error(...pair)),
          Math.max,
        ),
      ),
    ],
  );
}
