// Puts a module's functions in the order in which they compress best.
//
// Gzip saves only on bytes that it has seen in the last 32 KB, and the compiler leaves the instances of a generic
// function, and other look-alikes, far apart.

/** The length of the runs of bytes by which two functions are compared. */
const PHRASE = 6;
/** How far back a shared phrase still counts. */
const WINDOW = 28_000;
/** A phrase that more functions have than this is in every window anyway. */
const COMMON = 400;
const CODE_SECTION = 10;

/**
 * The module, with its functions named so that their names sort in that order.
 * @param {Buffer<ArrayBuffer>} module One without names.
 */
export function namedInOrder(module) {
  const imported = WebAssembly.Module.imports(new WebAssembly.Module(module)).filter(({ kind }) => kind === "function");
  const places = likeAfterLike(functionsOf(module)).map((index, place) => [imported.length + index, place]);
  const names = places
    .sort(([a], [b]) => a - b)
    .flatMap(([index, place]) => [...leb128(index), ...text(String(place).padStart(6, "0"))]);
  const functionNames = [1, ...sized([...leb128(places.length), ...names])];
  return Buffer.concat([module, Buffer.from([0, ...sized([...text("name"), ...functionNames])])]);
}

/**
 * Each next function is the one that, for its size, shares the most rare phrases with those just before it.
 * @param {Buffer[]} bodies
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
 * @param {Buffer[]} bodies
 */
function sharedPhrases(bodies) {
  /** @type {Map<string, { users: number[], inWindow: number }>} */
  const all = new Map();
  const phrases = bodies.map((body, index) => {
    const bytes = body.toString("latin1");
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

/** @param {Buffer} module */
function functionsOf(module) {
  let at = 8;
  const number = () => {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = module[at++];
      value |= (byte & 127) << shift;
      if (byte < 128) return value;
    }
  };
  const item = () => {
    const length = number();
    at += length;
    return module.subarray(at - length, at);
  };
  while (number() !== CODE_SECTION) item();
  number();
  return Array.from({ length: number() }, item);
}

/** @type {(value: number) => number[]} */
const leb128 = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...leb128(value >> 7)]);
/** @type {(bytes: number[]) => number[]} */
const sized = (bytes) => [...leb128(bytes.length), ...bytes];
/** @type {(letters: string) => number[]} */
const text = (letters) => sized([...Buffer.from(letters)]);
