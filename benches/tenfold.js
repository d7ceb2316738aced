// A case at ten times its size. A kernel's sizes are partly built in, so the ways to enlarge it are tried in turn.

import { native } from "./hosts.js";

const BUFFER_LENGTH = /^(buffer [^[]+\[)([^\]]+)/gm;
/** The last of a grid's dimensions that is not 1. */
const GRID_END = /(<<<(?:dim3\((?:\d+, )*?(?=\d+(?:, 1)*\)))?)([^,)]+)/g;
const FIRST_NUMBER = /(>>>\((?:[a-z]\w*, )+)(\d[\w *]*)(?=[,)])/g;
const LAUNCHES = /^(for \(|[\w<>, ]+<<<).*/ms;

const enlarge = (source, place) => source.replace(place, (_, before, number) => `${before}10 * (${number})`);
const sectorsRead = ({ total }) => total.counters.l1_load_sectors + total.counters.l2_read_sectors;

/**
 * The enlarged text, whether its grids `grew`, and its time on the command line. `report` is of the case as it is.
 * Nothing, if the case runs in none of the ways.
 */
export function tenfold({ source, options, folder }, report) {
  const larger = enlarge(enlarge(source, BUFFER_LENGTH), GRID_END);
  const repeated = source.replace(LAUNCHES, (launches) => launches.repeat(10));
  for (const text of new Set([larger, enlarge(larger, FIRST_NUMBER), repeated])) {
    const run = attempt(text, options, folder);
    const growth = run && sectorsRead(run.report) / sectorsRead(report);
    if (growth > 5 && growth < 20) return { source: text, grew: text !== repeated, seconds: run.seconds };
  }
}

/** A wrong guess reads past a buffer, and is refused. */
function attempt(source, options, folder) {
  try {
    return native(source, options, folder);
  } catch (error) {
    if (error.status !== 1) throw error;
  }
}
