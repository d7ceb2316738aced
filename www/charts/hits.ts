// Hit rates by level and buffer.

import { type Child, h } from "../ui/dom.ts";
import { bar, bufferName, caption, card, table } from "../ui/parts.ts";
import { read } from "./baseline.ts";
import { figure, type Key } from "./figures.ts";
import type { Scope, Slice } from "./scope.ts";

export function hitChart(scope: Scope): Child {
  const levels: [string, Key][] = [["L2", "rates.l2_avoids_dram"]];
  if (scope.hasL1) levels.unshift(["L1", "rates.l1_hit"]);
  const isRead = (slice: Slice): boolean => levels.some(([, key]) => read(slice.counters, key) !== undefined);
  const loaded = scope.buffers.filter(isRead);
  const unread = scope.buffers.filter((buffer) => !isRead(buffer)).map(({ name }) => name);

  const row = (name: Child, slice: Slice, colour: string): Child[] => [
    name,
    ...levels.map(([, key]) =>
      h("div.rate", {}, figure(slice, key), bar(read(slice.counters, key) ?? 0, colour, slice.baseline?.value(key))),
    ),
    h("div.amount", {}, figure(slice, "bytes.dram_to_l2")),
  ];
  const rows = loaded.map((buffer) => row(bufferName(buffer.name, buffer.colour), buffer, buffer.colour));
  // A profile has no figures by buffer.
  if (loaded.length > 1 || (loaded.length > 0 && scope.baseline?.label === "measured"))
    rows.push(row("All", scope, "var(--muted)"));

  return card(
    "hits",
    "Hit rates",
    undefined,
    rows.length > 0 && table(["Buffer", ...levels.map(([name]) => name), "From DRAM"], rows, "rates"),
    caption(
      rows.length === 0 ? "Nothing is read." : scope.hasL1 && "L2's rate is of the reads that L1 did not serve.",
      unread.length > 0 && [" Never read: ", h("code", {}, unread.join(", ")), "."],
    ),
  );
}
