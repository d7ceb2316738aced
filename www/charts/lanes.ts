// One warp's request, drawn over the lines and sectors that it touches: useful bytes against fetched ones.

import type { Access } from "../engine/index.ts";
import { type Child, h } from "../ui/dom.ts";
import { bytes, integer, number, percent } from "../ui/format.ts";

const SECTOR_BYTES = 32;
const SECTORS = [0, 1, 2, 3];
const LINE_BYTES = SECTOR_BYTES * SECTORS.length;
/** A warp's lanes can straddle two lines each. A core's copy is one long run, of which the start is enough. */
const MOST_LINES = { warp: 64, copy: 4 };

export function laneChart(access: Access, text: string, colour: string, hasWarps: boolean): Child {
  const { lanes, sectors, bytes_per_lane: width, fetches_lines: fetchesLines } = access;
  const byOffset = new Map<number, number[]>();
  for (const [lane, offset] of lanes.entries()) {
    if (offset !== null) byOffset.set(offset, [...(byOffset.get(offset) ?? []), lane]);
  }
  const touched = new Set(sectors);
  const lines = [...new Set(sectors.map((sector) => Math.floor(sector / SECTORS.length)))].sort((a, b) => a - b);
  const drawn = lines.slice(0, hasWarps ? MOST_LINES.warp : MOST_LINES.copy);
  const useful = byOffset.size * width;
  const moved = fetchesLines ? lines.length * LINE_BYTES : sectors.length * SECTOR_BYTES;

  const line = (index: number): Child => {
    const start = index * LINE_BYTES;
    const marks = [...byOffset].map(([offset, owners]) => {
      const from = Math.max(offset, start);
      const to = Math.min(offset + width, start + LINE_BYTES);
      const props = {
        style: { "--at": (from - start) / LINE_BYTES, "--wide": (to - from) / LINE_BYTES },
        "data-tip": `${owners.length > 1 ? "Lanes" : "Lane"} ${owners.join(", ")}: byte ${integer(offset)}`,
      };
      return to > from && h("b.lane", props, hasWarps && h("span", {}, String(owners[0])));
    });
    const cells = SECTORS.map((sector) =>
      h("i.sector", { class: (fetchesLines || touched.has(index * SECTORS.length + sector)) && "fetched" }),
    );
    return h(
      "div.line",
      {},
      h("small.muted", {}, `+${integer(start)}`),
      h("div.sectors", {}, cells, marks.filter(Boolean)),
    );
  };

  const active = lanes.filter((offset) => offset !== null).length;
  const plural = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`;
  return h(
    "div.lanes",
    { style: { "--colour": colour } },
    h(
      "p",
      {},
      h("code", {}, text),
      hasWarps ? `: one warp's ${plural(active, "lane")} touch ` : ": one request touches ",
      `${plural(sectors.length, "sector")} in ${plural(lines.length, "line")}. `,
      h("b", {}, `${bytes(useful)} useful of ${bytes(moved)} ${access.kind === "load" ? "fetched" : "touched"}`),
      ` (${percent(useful / (moved || 1))})`,
      fetchesLines ? ", as a miss in this L1 fetches the whole line." : ".",
      sectors.length !== access.sectors_per_request && ` The mean is ${number(access.sectors_per_request)} sectors.`,
    ),
    h("div.lines", { class: drawn.length > 8 && "many", "aria-hidden": true }, drawn.map(line)),
    h(
      "p.caption",
      {},
      "Each strip is 128 bytes in four sectors, at that offset in the buffer. Solid bytes are used; tinted ones only come along.",
      drawn.length < lines.length && ` These are the first ${drawn.length}.`,
    ),
  );
}
