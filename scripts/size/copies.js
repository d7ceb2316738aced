// Spells out a function's short copies as loads and stores.
//
// `memory.copy` is the smaller, so LLVM is told to use it for all, but V8 leaves the module to run it.

import { instruction, OP, TYPE } from "./binary.js";

/** LLVM's own limit for fast code. */
const LONGEST = 64;
const MOVES = [
  { bytes: 16, load: 0xfd00, store: 0xfd0b },
  { bytes: 8, load: 0x29, store: 0x37 },
  { bytes: 4, load: 0x28, store: 0x36 },
  { bytes: 2, load: 0x2f, store: 0x3b },
  { bytes: 1, load: 0x2d, store: 0x3a },
];

/**
 * @param {import("./binary.js").Body} body
 * @returns {import("./binary.js").Body}
 */
export function withCopiesSpeltOut({ parameters, types, code }) {
  const [to, from] = [types.length, types.length + 1];
  const isShortCopy = (/** @type {number} */ at) =>
    code[at]?.op === OP.memoryCopy && code[at - 1].op === OP.i32Const && code[at - 1].operands[0] >>> 0 <= LONGEST;
  const spelt = code.flatMap((each, at) => {
    if (isShortCopy(at + 1)) return [instruction(OP.localSet, from), instruction(OP.localSet, to)];
    return isShortCopy(at) ? moves(to, from, 0, code[at - 1].operands[0]) : [each];
  });
  return { parameters, types: [...types, TYPE.i32, TYPE.i32], code: spelt };
}

/**
 * All loads come before the first store, as the two ranges may overlap.
 * @type {(to: number, from: number, start: number, end: number) => import("./binary.js").Instruction[]}
 */
function moves(to, from, start, end) {
  const move = MOVES.find(({ bytes }) => start + bytes <= end);
  if (!move) return [];
  const rest = moves(to, from, start + move.bytes, end);
  return [
    instruction(OP.localGet, to),
    instruction(OP.localGet, from),
    instruction(move.load, 0, start),
    ...rest,
    instruction(move.store, 0, start),
  ];
}
