// Holds the addresses of a stack frame's busiest slots in locals.
//
// A slot lies at another offset in each function. Counted from the slot's start, the offsets of a type's fields are
// the same in all. Every address stays what it was, so a wrong guess at where a slot starts costs only bytes.

import { instruction, OP, TYPE } from "./binary.js";

/** @typedef {{ at: number, offset: number, access?: number }} Use With no load or store, it takes an address. */

/** A slot is taken to start where this many addresses point. */
const ADDRESSES = 3;
/** Fewer do not pay for setting the local. */
const USES = 5;
export const MOST_SLOTS = 16;

/**
 * @param {import("./binary.js").Body} body
 * @returns {import("./binary.js").Body}
 */
export function withSlotsInLocals(body) {
  const { types, code } = body;
  const frame = frameOf(body);
  if (!frame) return body;
  const uses = frame.reads.flatMap((at) => useAt(code, at) ?? []);
  const addresses = uses.filter(({ access }) => !access).map(({ offset }) => offset);
  const starts = [...new Set(addresses)].filter((start) => addresses.filter((it) => it === start).length >= ADDRESSES);
  const startOf = (/** @type {Use} */ { offset }) => Math.max(...starts.filter((start) => start <= offset));
  const slots = starts
    .map((start) => ({ start, uses: uses.filter((use) => startOf(use) === start) }))
    .filter(({ uses }) => uses.length >= USES)
    .sort((a, b) => b.uses.length - a.uses.length)
    .slice(0, MOST_SLOTS);

  const parts = code.map((each) => [each]);
  const plus = (/** @type {number} */ offset) =>
    offset ? [instruction(OP.i32Const, offset), instruction(OP.i32Add)] : [];
  for (const [rank, { start, uses }] of slots.entries()) {
    const local = types.length + rank;
    parts[frame.write].push(instruction(OP.localGet, frame.local), ...plus(start), instruction(OP.localSet, local));
    for (const { at, offset, access } of uses) {
      parts[at] = [instruction(OP.localGet, local)];
      if (access) parts[access] = [instruction(code[access].op, 0, offset - start)];
      else [parts[at + 1], parts[at + 2]] = [plus(offset - start), []];
    }
  }
  return { ...body, types: [...types, ...slots.map(() => TYPE.i32)], slots: slots.length, code: parts.flat() };
}

/**
 * The local that the prologue, and nothing else, gives the frame's address.
 * @param {import("./binary.js").Body} body
 */
export function frameOf({ code }) {
  const write = code.findIndex(({ op }) => op === OP.globalGet) + 3;
  const prologue = [OP.globalGet, OP.i32Const, OP.i32Sub, OP.localTee];
  if (!prologue.every((op, step) => code[write - 3 + step]?.op === op)) return undefined;
  const [local] = code[write].operands;
  const mentions = [...code.keys()].filter(
    (at) => isIn(code[at].op, [[OP.localGet, OP.localTee]]) && code[at].operands[0] === local,
  );
  const reads = mentions.slice(1);
  return mentions[0] === write && reads.every((at) => code[at].op === OP.localGet)
    ? { local, write, reads }
    : undefined;
}

/** @type {(code: import("./binary.js").Instruction[], at: number) => Use | undefined} */
function useAt(code, at) {
  const [next, second, third] = code.slice(at + 1, at + 4);
  if (next.op === OP.i32Const && second.op === OP.i32Add) {
    const isEpilogue = third.op === OP.globalSet;
    return isEpilogue || next.operands[0] < 0 ? undefined : { at, offset: next.operands[0] };
  }
  // The values above the frame's address on the stack.
  for (let [access, above] = [at + 1, 0]; ; access++) {
    const { op, operands } = code[access];
    if (above === 0 ? isIn(op, LOADS) : above === 1 && isIn(op, STORES)) return { at, offset: operands[1], access };
    const taken = TAKING.findIndex((ranges) => isIn(op, ranges));
    if (taken < 0 || taken > above) return undefined;
    above += 1 - taken;
  }
}

/** @type {(op: number, ranges: number[][]) => boolean} */
const isIn = (op, ranges) => ranges.some(([first, last = first]) => first <= op && op <= last);

const LOADS = [[0x28, 0x35], [0xfd00]];
const STORES = [[0x36, 0x3e], [0xfd0b]];
/** Common instructions that give one value, by how many they take. */
// biome-ignore format: a table
const TAKING = [
  [[OP.localGet], [OP.globalGet], [0x41, 0x44], [0xfd0c]],
  [...LOADS, [OP.localTee], [0x45], [0xa7, 0xc4]],
  [[0x46, 0x4f], [0x6a, 0x78], [0x7c, 0x8a], [0xa0, 0xa6]],
  [[0x1b]],
];
