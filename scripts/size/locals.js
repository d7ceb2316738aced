// Numbers a function's locals so that like code has like bytes in every function.
//
// LLVM uses as few locals as it can, so their numbers are all but random, and they are a quarter of the gzipped code.
// Here each value gets a local anew: the frame's address always the same one, and the briefest values the first of
// their type. A browser's optimiser sees only the values.

import { instruction, OP, TYPE } from "./binary.js";
import { frameOf, MOST_SLOTS } from "./slots.js";

/**
 * @typedef {import("./binary.js").Instruction} Instruction
 * @typedef {{ local: number, mentions: number[], span: number[], isGiven: boolean }} Value Writes of a local and the
 *   reads that they reach. It has to be kept after each instruction of its span. One that is given is there on entry.
 */

/** Few functions have more parameters. */
const FRAME = 8;
const FIRST_SLOT = 32;
/** The least numbers for the other types, whose locals follow. */
const FIRST = new Map([
  [TYPE.i64, FIRST_SLOT + MOST_SLOTS],
  [TYPE.f64, 64],
  [TYPE.v128, 72],
  [TYPE.f32, 76],
]);

/**
 * @param {import("./binary.js").Body} body
 * @returns {import("./binary.js").Body}
 */
export function withLocalsAlike(body) {
  const { parameters, types, slots = 0, code } = body;
  const result = { parameters, types: types.slice(0, parameters), code: [...code] };
  const density = (/** @type {Value} */ { mentions, span }) => mentions.length / (span.length + 20);
  const values = valuesOf(code).filter(({ local, isGiven }) => !isGiven || local >= parameters);
  const waiting = new Set(values.sort((a, b) => density(b) - density(a)));

  /** @type {(least: number, type: number, isWanted?: (local: number) => boolean) => void} */
  const declare = (least, type, isWanted = () => true) => {
    const wanted = [...waiting].filter(({ local }) => types[local] === type && isWanted(local));
    for (const value of wanted) waiting.delete(value);
    for (const sharers of shareLocals(wanted)) {
      // Binaryen keeps the locals of a type together, so a gap is filled with those before it.
      while (result.types.length < least) result.types.push(result.types.slice(parameters).at(-1) ?? TYPE.i32);
      const local = result.types.push(type) - 1;
      for (const at of sharers.flatMap(({ mentions }) => mentions)) result.code[at] = instruction(code[at].op, local);
    }
  };
  const [frame, firstSlot] = [frameOf(body)?.local, types.length - slots];
  declare(FRAME, TYPE.i32, (local) => local === frame);
  declare(FRAME + 1, TYPE.i32, (local) => local < firstSlot);
  for (let slot = firstSlot; slot < types.length; slot++) declare(FIRST_SLOT, TYPE.i32, (local) => local === slot);
  for (const type of new Set([...FIRST.keys(), ...types])) declare(FIRST.get(type) ?? 0, type);
  return result;
}

/**
 * Each value joins the first local that is free all through its span.
 * @param {Value[]} values
 */
function shareLocals(values) {
  /** @type {{ sharers: Value[], busy: Set<number> }[]} */
  const locals = [];
  for (const value of values) {
    const free = locals.find(({ busy }) => !value.span.some((at) => busy.has(at)));
    const local = free ?? locals[locals.push({ sharers: [], busy: new Set() }) - 1];
    local.sharers.push(value);
    for (const at of value.span) local.busy.add(at);
  }
  return locals.map(({ sharers }) => sharers);
}

/** @param {Instruction[]} code */
function valuesOf(code) {
  const { before, after } = flowOf(code);
  /** @type {number[][]} */
  const mentions = [];
  for (const [at, { op, operands }] of code.entries()) {
    if (op < OP.localGet || op > OP.localTee) continue;
    mentions[operands[0]] ??= [];
    mentions[operands[0]].push(at);
  }
  return mentions.flatMap((all, local) => {
    const writes = new Set(all.filter((at) => code[at].op !== OP.localGet));
    // A set that grows is walked to its new end.
    const needing = new Set(all.filter((at) => !writes.has(at)));
    for (const at of needing) for (const earlier of before[at]) if (!writes.has(earlier)) needing.add(earlier);

    const left = new Set(all);
    /** @type {Value[]} */
    const values = [];
    for (const first of left) {
      /** @type {Value} */
      const value = { local, mentions: [], span: [], isGiven: false };
      const reached = new Set([first]);
      for (const at of reached) {
        const later = after[at].filter((next) => needing.has(next));
        for (const next of needing.has(at) ? [...before[at], ...later] : later) reached.add(next);
        if (left.delete(at)) value.mentions.push(at);
        if (later.length > 0 || writes.has(at)) value.span.push(at);
        value.isGiven ||= at === 0 && needing.has(at);
      }
      values.push(value);
    }
    return values;
  });
}

/**
 * For each instruction, those that may run just before it and just after it.
 * @param {Instruction[]} code
 */
function flowOf(code) {
  const [before, after] = [0, 1].map(() => code.map(() => /** @type {number[]} */ ([])));
  /** @type {(from: number, to: number) => void} */
  const link = (from, to) => {
    after[from].push(to);
    before[to].push(from);
  };
  /** @type {{ start?: number, leavers: number[] }[]} */
  const open = [{ leavers: [] }];
  for (const [at, { op, operands }] of code.entries()) {
    const inner = open[open.length - 1];
    if (op === OP.block) open.push({ leavers: [] });
    else if (op === OP.loop) open.push({ start: at, leavers: [] });
    else if (op === OP.if) open.push({ leavers: [at] });
    else if (op === OP.else) link(inner.leavers.splice(0, 1, at)[0], at + 1);
    else if (op === OP.end) for (const leaver of open.pop()?.leavers ?? []) link(leaver, at);
    else if (op === OP.br || op === OP.brIf || op === OP.brTable) {
      for (const { start, leavers } of new Set(operands.map((depth) => open[open.length - 1 - depth]))) {
        if (start === undefined) leavers.push(at);
        else link(at, start);
      }
    }
    if (open.length > 0 && !NEVER_FALL_THROUGH.includes(op)) link(at, at + 1);
  }
  return { before, after };
}

const NEVER_FALL_THROUGH = [OP.unreachable, OP.else, OP.br, OP.brTable, OP.return];
