// A case at ten times its size. A kernel's sizes are partly built in, so the ways to enlarge it are tried in turn.

import { native } from "./hosts.js";

const BUFFER_LENGTH = /^(buffer [^[]+\[)([^\]]+)/gm;
/** The last of a grid's dimensions that is not 1. */
const GRID_END = /(<<<(?:dim3\((?:\d+, )*?(?=\d+(?:, 1)*\)))?)([^,)]+)/g;
const FIRST_NUMBER = /(>>>\((?:[a-z]\w*, )+)(\d[\w *]*)(?=[,)])/g;
const LAUNCHES = /^(for \(|[\w<>, ]+<<<).*/ms;

const MOST_GROWTH = 20;

const enlarge = (source, place) => source.replace(place, (_, before, number) => `${before}10 * (${number})`);
const sectorsRead = ({ total }) => total.counters.l1_load_sectors + total.counters.l2_read_sectors;

/**
 * The enlarged text, whether its grids `grew`, and its time on the command line. `plain` is the run of the case as it is.
 * Nothing, if the case runs in none of the ways.
 */
export function tenfold({ source, options, folder }, plain) {
  const larger = enlarge(enlarge(source, BUFFER_LENGTH), GRID_END);
  const repeated = source.replace(LAUNCHES, (launches) => launches.repeat(10));
  for (const text of new Set([larger, enlarge(larger, FIRST_NUMBER), repeated])) {
    const run = attempt(text, options, folder, Math.ceil(1000 * MOST_GROWTH * (plain.seconds + 0.2)));
    const growth = run && sectorsRead(run.report) / sectorsRead(plain.report);
    if (growth > 5 && growth < MOST_GROWTH) return { source: text, grew: text !== repeated, seconds: run.seconds };
  }
}

/** A wrong guess reads past a buffer and is refused, or overfills a table and never ends. */
function attempt(source, options, folder, timeout) {
  try {
    return native(source, options, folder, timeout);
  } catch (error) {
    if (error.status !== 1 && error.code !== "ETIMEDOUT") throw error;
  }
}
