// The middle case of each family in the corpus, at its size and with about ten times the work.

import { loadWasm } from "../scripts/wasm.js";
import { corpus } from "./corpus.js";
import { native, node } from "./hosts.js";
import { median, ms, printTable } from "./table.js";

const { outline } = await loadWasm();

const SHOWN = 8;
/** The first of these that a pattern has sets its amount of work. */
const LENGTHS = ["PASSES", "LAPS", "N", "ROWS", "BLOCKS", "K"];
/** Families in which `N` is the side of a square or a cube. */
const DIMENSIONS = { stencil2d: 2, transpose: 2, transpose_tiled: 2, matmul: 3 };

function tenfold({ family, source, options }) {
  const set = Object.entries(options.set).map(([name, value]) => [new RegExp(`(const int ${name} = )[^;]*`), value]);
  const { constants } = outline(
    set.reduce((text, [line, value]) => text.replace(line, (_, start) => start + value), source),
  );
  const { name, value } = LENGTHS.map((wanted) => constants.find(({ name }) => name === wanted)).find(Boolean);
  const larger = family in DIMENSIONS ? 32 * Math.round((value * 10 ** (1 / DIMENSIONS[family])) / 32) : 10 * value;
  return { ...options, set: { ...options.set, [name]: larger } };
}

export async function families(browser) {
  const cases = corpus().sort((a, b) => a.sectors - b.sectors);
  const rows = [];
  for (const family of new Set(cases.map((one) => one.family))) {
    const members = cases.filter((one) => one.family === family);
    const one = members[members.length >> 1];
    const large = tenfold(one);
    const times = [];
    for (const host of [native, node, browser.worker]) times.push((await host(one.source, one.options)).seconds);
    for (const estimate of [false, true])
      times.push((await browser.worker(one.source, { ...large, estimate })).seconds);
    rows.push({ title: `\`${family}\``, times });
  }
  rows.sort((a, b) => b.times[2] - a.times[2]);
  const medians = rows[0].times.map((_, column) => median(rows.map(({ times }) => times[column])));
  const shown = [...rows.slice(0, SHOWN), { title: `Median of all ${rows.length}`, times: medians }];
  printTable(
    `The ${SHOWN} slowest families, in milliseconds`,
    ["Family", "Command line", "Node", "Browser", "10x in the browser", "10x, estimated"],
    shown.map(({ title, times }) => [title, ...times.map(ms)]),
  );
}
