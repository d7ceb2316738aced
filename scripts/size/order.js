// Puts a module's functions in the order in which they compress best.
//
// Gzip saves only on bytes that it has seen in the last 32 KB, and the compiler leaves the instances of a generic
// function, and other look-alikes, far apart.

import { bodiesOf, withNames } from "./binary.js";

/** The length of the runs of bytes by which two functions are compared. */
const PHRASE = 6;
/** How far back a shared phrase still counts. */
const WINDOW = 28_000;
/** A phrase that more functions have than this is in every window anyway. */
const COMMON = 1500;

/**
 * The module, with its functions named so that their names sort in that order.
 * @param {Buffer<ArrayBuffer>} module
 */
export function namedInOrder(module) {
  /** @type {string[]} */
  const names = [];
  for (const [place, index] of likeAfterLike(bodiesOf(module)).entries()) names[index] = String(place).padStart(6, "0");
  return withNames(module, names);
}

/**
 * Each next function is the one that, for its size, shares the most rare phrases with those just before it.
 * @param {Uint8Array[]} bodies
 */
function likeAfterLike(bodies) {
  const phrases = sharedPhrases(bodies);
  const scales = bodies.map((body) => (body.length + 20) ** -0.7);
  const scores = new Float64Array(bodies.length);
  /** @type {(index: number, change: 1 | -1) => void} */
  const see = (index, change) => {
    for (const phrase of phrases[index]) {
      const wasInWindow = phrase.inWindow > 0;
      phrase.inWindow += change;
      if (wasInWindow === phrase.inWindow > 0) continue;
      const worth = change / Math.sqrt(phrase.users.length);
      for (const user of phrase.users) scores[user] += worth * scales[user];
    }
  };

  const order = [];
  let [oldest, bytesInWindow] = [0, 0];
  while (order.length < bodies.length) {
    const next = scores.reduce((best, score, index) => (score > scores[best] ? index : best), 0);
    scores[next] = -Infinity;
    order.push(next);
    see(next, 1);
    bytesInWindow += bodies[next].length;
    for (; bytesInWindow > WINDOW && order[oldest] !== next; oldest++) {
      see(order[oldest], -1);
      bytesInWindow -= bodies[order[oldest]].length;
    }
  }
  return order;
}

/**
 * For each function, the rare phrases that it shares with others.
 * @param {Uint8Array[]} bodies
 */
function sharedPhrases(bodies) {
  /** @type {Map<string, { users: number[], inWindow: number }>} */
  const all = new Map();
  const phrases = bodies.map((body, index) => {
    const bytes = Buffer.from(body).toString("latin1");
    const own = new Set(Array.from(bytes, (_, at) => bytes.slice(at, at + PHRASE)));
    return [...own].map((key) => {
      const phrase = all.get(key) ?? { users: [], inWindow: 0 };
      all.set(key, phrase);
      phrase.users.push(index);
      return phrase;
    });
  });
  return phrases.map((own) => own.filter(({ users }) => users.length > 1 && users.length <= COMMON));
}
