// Reads and writes the parts of WebAssembly's binary format that the build rearranges.

const HEADER_BYTES = 8;
const SECTION = { custom: 0, types: 1, functions: 3, code: 10 };
const FUNCTION_NAMES = 1;

export const TYPE = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, v128: 0x7b };
// biome-ignore format: a table
export const OP = {
  unreachable: 0x00, block: 0x02, loop: 0x03, if: 0x04, else: 0x05, end: 0x0b, br: 0x0c, brIf: 0x0d, brTable: 0x0e,
  return: 0x0f, localGet: 0x20, localSet: 0x21, localTee: 0x22, globalGet: 0x23, globalSet: 0x24, i32Const: 0x41,
  i32Add: 0x6a, i32Sub: 0x6b, memoryCopy: 0xfc0a,
};

/**
 * @typedef {{ op: number, operands: number[], bytes: Iterable<number> }} Instruction
 * @typedef {{ parameters: number, types: number[], slots?: number, code: Instruction[] }} Body `types` are those of all
 *   its locals, from the parameters on. The last few may hold the addresses of `slots`.
 */

class Reader {
  /** @param {Uint8Array} bytes */
  constructor(bytes, at = 0) {
    this.bytes = bytes;
    this.at = at;
  }
  isDone = () => this.at >= this.bytes.length;
  byte = () => this.bytes[this.at++];
  /** @type {() => number} */
  number = () => {
    const byte = this.byte();
    return byte < 128 ? byte : byte - 128 + 128 * this.number();
  };
  sized = () => {
    const length = this.number();
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  };
  /** @type {<T>(item: () => T) => T[]} */
  list = (item) => Array.from({ length: this.number() }, item);
}

/** @type {(value: number) => number[]} */
const leb128 = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...leb128(value >> 7)]);
/** @type {(bytes: number[]) => number[]} */
const sized = (bytes) => [...leb128(bytes.length), ...bytes];
/** @type {(items: number[][]) => number[]} */
const list = (items) => [...leb128(items.length), ...items.flat()];
/** @type {(letters: string) => number[]} */
const text = (letters) => sized([...Buffer.from(letters)]);

/** @type {(value: number) => number[]} */
const signed = (value) => (value < 64 ? [value] : [(value & 127) | 128, ...signed(value >> 7)]);

/** @type {(op: number, ...operands: number[]) => Instruction} */
export function instruction(op, ...operands) {
  const opcode = op < 0xfc ? [op] : [op >> 8, ...leb128(op & 0xff)];
  return { op, operands, bytes: [...opcode, ...operands.flatMap(op === OP.i32Const ? signed : leb128)] };
}

/**
 * A module's section, or a part of its names.
 * @param {Uint8Array} bytes
 * @param {number} id
 * @param {{ from?: number, title?: number[] }} where A custom section starts with its title.
 */
function section(bytes, id, { from = HEADER_BYTES, title = [] } = {}) {
  for (const reader = new Reader(bytes, from); !reader.isDone(); ) {
    const [found, start, contents] = [reader.byte(), reader.at, reader.sized()];
    if (found !== id || title.some((byte, at) => contents[at] !== byte)) continue;
    /** @type {(parts: number[]) => Buffer<ArrayBuffer>} */
    const replace = (parts) =>
      Buffer.concat([bytes.subarray(0, start), Buffer.from(sized([...title, ...parts])), bytes.subarray(reader.at)]);
    return { contents: new Reader(contents, title.length), replace };
  }
  throw new Error(`The module has no section ${id}.`);
}

/** @param {Uint8Array} module */
const nameSection = (module) => section(module, SECTION.custom, { title: text("name") });

/** @param {Buffer<ArrayBuffer>} module */
const importedFunctions = (module) =>
  WebAssembly.Module.imports(new WebAssembly.Module(module)).filter(({ kind }) => kind === "function").length;

/** @param {Uint8Array} module */
export function bodiesOf(module) {
  const { contents } = section(module, SECTION.code);
  return contents.list(contents.sized);
}

/**
 * By the places of their bodies.
 * @param {Buffer<ArrayBuffer>} module
 */
function namesOf(module) {
  const [{ bytes, at }, first] = [nameSection(module).contents, importedFunctions(module)];
  const { contents } = section(bytes, FUNCTION_NAMES, { from: at });
  return new Map(contents.list(() => [contents.number() - first, Buffer.from(contents.sized()).toString()]));
}

/**
 * @param {Buffer<ArrayBuffer>} module
 * @param {string[]} names One for each body, in place of all that it had.
 */
export function withNames(module, names) {
  const first = importedFunctions(module);
  const entries = list(names.map((name, place) => [...leb128(first + place), ...text(name)]));
  return nameSection(module).replace([FUNCTION_NAMES, ...sized(entries)]);
}

/**
 * @param {Buffer<ArrayBuffer>} module
 * @param {(body: Body, name: string) => Body} rewrite
 */
export function withBodies(module, rewrite) {
  const [types, functions] = [SECTION.types, SECTION.functions].map((id) => section(module, id).contents);
  const signatures = types.list(() => ({ form: types.byte(), parameters: types.sized(), results: types.sized() }));
  const parameters = functions.list(() => signatures[functions.number()].parameters);
  const names = namesOf(module);
  const bodies = bodiesOf(module).map((bytes, place) =>
    rewrite(decode(bytes, parameters[place]), names.get(place) ?? ""),
  );
  return section(module, SECTION.code).replace(list(bodies.map(encode).map(sized)));
}

/** @type {(bytes: Uint8Array, parameters: Uint8Array) => Body} */
function decode(bytes, parameters) {
  const reader = new Reader(bytes);
  const locals = reader.list(() => Array(reader.number()).fill(reader.byte())).flat();
  const code = [];
  while (!reader.isDone()) {
    const [start, first] = [reader.at, reader.byte()];
    const op = first < 0xfc ? first : (first << 8) + reader.number();
    const form = FORMS.find(([from, to]) => from <= op && op <= to);
    if (!form) throw new Error(`The opcode 0x${op.toString(16)} is missing from FORMS in scripts/size/binary.js.`);
    const [, , numbers = 0, fixed = 0] = form;
    const operands = Array.from({ length: op === OP.brTable ? reader.number() + 1 : numbers }, reader.number);
    if (op === OP.i32Const && bytes[reader.at - 1] >= 64) operands[0] -= 128 ** (reader.at - start - 1);
    reader.at += fixed;
    code.push({ op, operands, bytes: bytes.subarray(start, reader.at) });
  }
  return { parameters: parameters.length, types: [...parameters, ...locals], code };
}

/** For each range of opcodes: how many operands are numbers of any length, and how many bytes follow. */
// biome-ignore format: a table
const FORMS = [
  [0x02, 0x04, 1], [0x0c, 0x0d, 1], [0x10, 0x10, 1], [0x11, 0x11, 2], [0x1c, 0x1c, 2], [0x20, 0x26, 1], [0x28, 0x3e, 2],
  [0x3f, 0x42, 1], [0x43, 0x43, 0, 4], [0x44, 0x44, 0, 8], [0xd0, 0xd0, 1], [0xd2, 0xd2, 1], [0xfc08, 0xfc08, 2], [0xfc09, 0xfc09, 1], [0xfc0a, 0xfc0a, 2],
  [0xfc0b, 0xfc0b, 1], [0xfc0f, 0xfc11, 1], [0xfd00, 0xfd0b, 2], [0xfd0c, 0xfd0d, 0, 16], [0xfd15, 0xfd22, 0, 1],
  [0xfd54, 0xfd5b, 2, 1], [0xfd5c, 0xfd5d, 2],
  // Of the rest, these have none.
  [0x00, 0x05], [0x0b, 0x0f], [0x1a, 0x1b], [0x45, 0xc4], [0xd1, 0xd1], [0xfc00, 0xfc07], [0xfd00, 0xfdff],
];

/** @param {Body} body */
function encode({ parameters, types, code }) {
  const locals = types.slice(parameters);
  const starts = [...locals.keys()].filter((index) => locals[index] !== locals[index - 1]);
  const runs = starts.map((start, run) => [...leb128((starts[run + 1] ?? locals.length) - start), locals[start]]);
  return [...list(runs), ...code.flatMap(({ bytes }) => [...bytes])];
}
