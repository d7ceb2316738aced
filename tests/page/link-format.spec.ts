// The link decoder on its own. FUZZ_SECONDS=600 turns the seeded property test into a fuzzer.

import { deflateSync } from "node:zlib";
import { expect, test } from "@playwright/test";
import { attachment } from "../../www/state/files.ts";
import { decodeLink, encodeLink, LinkError, MAX_LINK_BYTES } from "../../www/state/link.ts";

const pack = (bytes) => `v1.${deflateSync(bytes).toString("base64url")}`;

const FULL = {
  source: "device h200; // 缓存 🙂 <b>\r\nconst int N = 4;",
  deviceFile: 'name = "Mine"',
  baseline: { source: "device a100;" },
  view: {
    tab: "sweep",
    launch: 1,
    buffer: "x",
    sweep: {
      constant: "N",
      values: [1, 2],
      choices: [{ hints: { x: "ld_cs" }, set_aside_bytes: null }],
      metric: "l1_hit",
    },
  },
};

test("a link of version 1 opens, as it must in every release", async () => {
  expect(
    await decodeLink(
      "v1.eJyrVirOLy1KTlWyUkpJLctMTlXIMDIwsFbSUUpKLE7NycxLVbKqxlCTaAhSU6ujVJaZWg5SUJKYpGSlVJ5RqVRbCwBoLBq0",
    ),
  ).toMatchObject({
    source: "device h200;",
    baseline: { source: "device a100;" },
    view: { tab: "why" },
  });
});

test("a link holds everything", async () => {
  expect(await decodeLink(await encodeLink(FULL))).toEqual(FULL);
});

test("a link carries the smallest files, and those of its baseline once", async () => {
  const files = [
    attachment("big.ptx", "x".repeat(2 ** 18)),
    attachment("k.cuh", "é"),
    attachment("ids", Uint8Array.of(0, 255)),
  ];
  const opened = await decodeLink(await encodeLink({ source: "", files, baseline: { source: "", files } }));
  expect(opened.files.map(({ contents }) => contents)).toEqual([undefined, "é", Uint8Array.of(0, 255)]);
  expect(opened.baseline.files).toBe(opened.files);
  const apart = await decodeLink(await encodeLink({ source: "", files, baseline: { source: "" } }));
  expect(apart.baseline.files).toEqual([]);
});

test("every truncation is refused", async () => {
  const link = await encodeLink(FULL);
  for (let length = 0; length < link.length; length++) {
    await expect(decodeLink(link.slice(0, length))).rejects.toThrow("cut short or damaged");
  }
});

test("a later version, an oversized link and a bomb are named", async () => {
  await expect(decodeLink("v2.abc")).rejects.toThrow("newer warmline");
  await expect(decodeLink(`v1.${"A".repeat(MAX_LINK_BYTES)}`)).rejects.toThrow("too large");
  await expect(decodeLink(pack(Buffer.alloc(2 ** 26, " ")))).rejects.toThrow("too large");
  await expect(encodeLink({ source: " ".repeat(MAX_LINK_BYTES) })).rejects.toThrow("too large");
});

test("any fragment gives a well-formed state that survives sharing again, or a message", async () => {
  const seconds = Number(process.env.FUZZ_SECONDS ?? 0);
  test.setTimeout((seconds + 60) * 1000);
  let seed = Number(process.env.FUZZ_SEED ?? 1);
  const below = (bound) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * bound);
  };
  const pick = (list) => list[below(list.length)];
  const odd = [
    null,
    true,
    -1,
    0.5,
    1e308,
    "",
    "__proto__",
    "\ud800",
    [],
    [null],
    [[]],
    {},
    { length: 1 },
    { hints: 1 },
  ];
  const reshape = (value) => {
    if (below(12) === 0) return pick([...odd, undefined]);
    if (Array.isArray(value)) return value.map(reshape);
    if (!value || typeof value !== "object") return value;
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, reshape(part)]));
  };
  const scramble = (text) => {
    const at = below(text.length);
    const insert = pick([
      "",
      String.fromCharCode(below(256)),
      "[".repeat(below(5000)),
      "%",
      text.slice(below(text.length)),
    ]);
    return text.slice(0, at) + insert + text.slice(at + below(4));
  };
  const json = JSON.stringify(FULL);
  const makers = [
    () => scramble(pack(json)),
    () => pack(scramble(json)),
    () => pack(JSON.stringify(reshape(FULL)) ?? ""),
  ];

  const end = Date.now() + seconds * 1000;
  const tally = { opened: 0, refused: 0 };
  while (tally.opened + tally.refused < 600 || Date.now() < end) {
    const link = pick(makers)();
    const state = await decodeLink(link).catch((error) => {
      if (!(error instanceof LinkError)) throw new Error(link, { cause: error });
    });
    tally[state ? "opened" : "refused"]++;
    if (!state) continue;
    const again = await decodeLink(await encodeLink(state));
    if (typeof state.source !== "string" || JSON.stringify(again) !== JSON.stringify(state)) throw new Error(link);
  }
  if (seconds) console.log(tally);
  expect(Math.min(tally.opened, tally.refused)).toBeGreaterThan(50);
});
