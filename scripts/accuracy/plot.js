// Predicted against measured, as a sheet of SVG scatter plots with one dot a launch.

import { FIGURES, launches, MIB, rate } from "./score.js";

/** @typedef {import("./corpus.js").Counters} Counters */
/** @typedef {{ label: string, trial: import("./score.js").Trial }} Series */
/** @typedef {{ ticks: number[], position: (value: number) => number }} Axis */
/** @typedef {{ title: string, axis: Axis, value: (c: Counters) => number, miss: import("./score.js").Miss }} Panel */

const [SIDE, LEFT, TOP, CELL, COLUMNS, LEGEND] = [220, 60, 30, 300, 3, 30];
const COLOURS = ["#0072b2", "#009e73", "#d55e00"];

/** @type {Axis} */
const percent = { ticks: [0, 25, 50, 75, 100], position: (value) => value / 100 };

/** @type {(decades: number) => Axis} From 1. Values outside the range sit on its edge. */
const logarithmic = (decades) => ({
  ticks: Array.from({ length: decades + 1 }, (_, power) => 10 ** power),
  position: (value) => Math.min(1, Math.log10(Math.max(value, 1)) / decades),
});

/** @type {(name: string, key: string, miss: Panel["miss"]) => Panel} */
const traffic = (name, key, miss) => ({
  title: `${name}, MiB`,
  axis: logarithmic(3),
  value: (c) => c[key] / MIB,
  miss,
});

/** @type {Panel[]} */
const PANELS = [
  { title: "Time, µs", axis: logarithmic(6), value: (c) => c.time_ns / 1000, miss: FIGURES.time.miss },
  { title: "L1 hit rate, %", axis: percent, value: rate("l1_load_hits", "l1_load_sectors"), miss: FIGURES.l1.miss },
  { title: "L2 hit rate, %", axis: percent, value: rate("l2_read_hits", "l2_read_sectors"), miss: FIGURES.l2.miss },
  traffic("Fabric", "l2_fabric_sectors", FIGURES.fabric.miss),
  traffic("DRAM reads", "dram_read_sectors", FIGURES.reads.miss),
  traffic("DRAM writes", "dram_write_sectors", FIGURES.writes.miss),
];

const compact = new Intl.NumberFormat("en", { notation: "compact" });

/**
 * @param {Panel} panel
 * @param {Series[]} series
 */
function draw({ title, axis, value, miss }, series) {
  const x = (/** @type {number} */ amount) => Math.round(axis.position(amount) * SIDE);
  const grid = axis.ticks.flatMap((tick) => [
    `<path d="M${x(tick)} 0V${SIDE}M0 ${SIDE - x(tick)}H${SIDE}" stroke="#e4e4e4"/>`,
    `<text x="${x(tick)}" y="${SIDE + 15}">${compact.format(tick)}</text>`,
    `<text x="-6" y="${SIDE - x(tick) + 4}" text-anchor="end">${compact.format(tick)}</text>`,
  ]);
  const dots = series.map(({ trial }, index) => {
    const scored = launches(trial).filter(({ p, m }) => miss(p, m, trial.corpus) !== undefined);
    const points = new Set(scored.map(({ p, m }) => `M${x(value(m))} ${SIDE - x(value(p))}h0`));
    return `<path d="${[...points].join("")}" stroke="${COLOURS[index]}" stroke-width="4" stroke-linecap="round" opacity=".7"/>`;
  });
  return [
    ...grid,
    `<path d="M0 ${SIDE}L${SIDE} 0" stroke="#777"/>`,
    ...dots,
    `<text x="${SIDE / 2}" y="-10" font-weight="bold">${title}</text>`,
    `<text x="${SIDE / 2}" y="${SIDE + 32}">measured</text>`,
    `<text transform="translate(-38 ${SIDE / 2})rotate(-90)">predicted</text>`,
  ].join("\n");
}

/** @param {Series[]} series */
export function plot(series) {
  const [width, height] = [COLUMNS * CELL, LEGEND + (PANELS.length / COLUMNS) * CELL];
  const legend = series.map(
    ({ label }, index) =>
      `<circle cx="${index * CELL + LEFT}" cy="16" r="4" fill="${COLOURS[index]}"/>` +
      `<text x="${index * CELL + LEFT + 10}" y="20" text-anchor="start">${label}</text>`,
  );
  const panels = PANELS.map((panel, index) => {
    const [left, top] = [(index % COLUMNS) * CELL + LEFT, Math.floor(index / COLUMNS) * CELL + TOP + LEGEND];
    return `<g transform="translate(${left} ${top})">\n${draw(panel, series)}\n</g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12" text-anchor="middle" fill="#222">
<rect width="${width}" height="${height}" fill="#fff"/>
${[...legend, ...panels].join("\n")}
</svg>
`;
}
