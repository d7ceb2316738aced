// Unpacks the lean module. Browsers have no LZMA, and the libraries for it are over ten times this size.
//
// The input is a `.lzma` file of known length. Names follow the format's specification.

const SLICE_BYTES = 1 << 16;

/** `pause` is awaited after every 64 KiB, to let the page draw. */
export async function unpack(input: Uint8Array, pause: () => Promise<unknown>): Promise<Uint8Array<ArrayBuffer>> {
  const header = new DataView(input.buffer, input.byteOffset);
  const [lc, lp, pb] = [input[0] % 9, Math.floor(input[0] / 9) % 5, Math.floor(input[0] / 45)];
  const output = new Uint8Array(header.getUint32(5, true));

  // The range decoder's two registers are unsigned.
  const coder = Uint32Array.of(0xffffffff, header.getUint32(14));
  let read = 18;

  function normalise(): void {
    if (coder[0] >= 1 << 24) return;
    coder[0] <<= 8;
    coder[1] = (coder[1] << 8) | input[read++];
  }

  function bit(odds: Uint16Array, index: number): number {
    const bound = (coder[0] >>> 11) * odds[index];
    const one = coder[1] >= bound;
    odds[index] += one ? -(odds[index] >> 5) : (2048 - odds[index]) >> 5;
    coder[0] = one ? coder[0] - bound : bound;
    if (one) coder[1] -= bound;
    normalise();
    return Number(one);
  }

  function directBits(count: number): number {
    let value = 0;
    for (let index = 0; index < count; index++) {
      coder[0] >>>= 1;
      const one = coder[1] >= coder[0];
      if (one) coder[1] -= coder[0];
      value = 2 * value + Number(one);
      normalise();
    }
    return value;
  }

  function tree(odds: Uint16Array, base: number, bits: number): number {
    let node = 1;
    while (node >> bits === 0) node = 2 * node + bit(odds, base + node);
    return node - (1 << bits);
  }

  function reverseTree(odds: Uint16Array, base: number, bits: number): number {
    const value = tree(odds, base, bits);
    let reversed = 0;
    for (let index = 0; index < bits; index++) reversed = 2 * reversed + ((value >> index) & 1);
    return reversed;
  }

  const model = (size = 512): Uint16Array => new Uint16Array(size).fill(1024);
  const literals = model(0x300 << (lc + lp));
  const [isMatch, isRep, isRep0, isRep1, isRep2, isRep0Long, slots, special, align] = Array.from({ length: 9 }, () =>
    model(),
  );
  const [matchLengths, repLengths] = [model(1024), model(1024)];
  const distances = [0, 0, 0, 0];
  let state = 0;
  let at = 0;

  function literal(): number {
    const base = 0x300 * (((at & ((1 << lp) - 1)) << lc) + ((at && output[at - 1]) >> (8 - lc)));
    // After a match, the byte that would have continued it is a context for as long as the two agree.
    let agrees = state >= 7;
    let expected = agrees ? output[at - distances[0] - 1] : 0;
    let node = 1;
    while (node < 256) {
      const guess = (expected >> 7) & 1;
      const value = bit(literals, base + (agrees ? (1 + guess) << 8 : 0) + node);
      agrees &&= value === guess;
      expected <<= 1;
      node = 2 * node + value;
    }
    return node;
  }

  function length(odds: Uint16Array, position: number): number {
    if (!bit(odds, 0)) return 2 + tree(odds, 128 + 8 * position, 3);
    return bit(odds, 1) ? 18 + tree(odds, 512, 8) : 10 + tree(odds, 256 + 8 * position, 3);
  }

  function distance(count: number): number {
    const slot = tree(slots, 64 * Math.min(count - 2, 3), 6);
    if (slot < 4) return slot;
    const bits = (slot >> 1) - 1;
    const base = (2 | (slot & 1)) << bits;
    if (slot < 14) return base + reverseTree(special, base - slot, bits);
    return base + 16 * directBits(bits - 4) + reverseTree(align, 0, 4);
  }

  /** Brings the match's distance to the front of `distances`, and returns its length. */
  function match(position: number): number {
    const afterLiteral = state < 7;
    if (!bit(isRep, state)) {
      const count = length(matchLengths, position);
      distances.copyWithin(1, 0)[0] = distance(count);
      state = afterLiteral ? 7 : 10;
      return count;
    }
    if (bit(isRep0, state)) {
      distances.unshift(...distances.splice(bit(isRep1, state) ? 2 + bit(isRep2, state) : 1, 1));
    } else if (!bit(isRep0Long, 16 * state + position)) {
      state = afterLiteral ? 9 : 11;
      return 1;
    }
    state = afterLiteral ? 8 : 11;
    return length(repLengths, position);
  }

  function fillTo(end: number): void {
    while (at < end) {
      const position = at & ((1 << pb) - 1);
      if (bit(isMatch, 16 * state + position)) {
        for (let left = match(position); left > 0; left--, at++) output[at] = output[at - distances[0] - 1];
      } else {
        output[at] = literal();
        at++;
        state = state < 4 ? 0 : state - (state < 10 ? 3 : 6);
      }
    }
  }

  while (at < output.length) {
    if (read > input.length) throw new Error("the download is cut short");
    fillTo(Math.min(at + SLICE_BYTES, output.length));
    await pause();
  }
  return output;
}
