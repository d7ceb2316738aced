// Why loads missed: by cause, by who evicted whom, over time, and lane by lane.

import { laneChart } from "../charts/lanes.ts";
import { bufferNames } from "../charts/scope.ts";
import { timelineCharts } from "../charts/timeline.ts";
import type { Access, Eviction, Explanation, MissCauses } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { bytes, count, NONE, number, percent, sum } from "../ui/format.ts";
import { bar, bufferName, button, caption, card, scroller, table } from "../ui/parts.ts";
import { tip } from "../ui/tooltip.ts";
import type { Panel } from "../views/panels.ts";

const SECTOR_BYTES = 32;
/** For each cache. */
const MOST_EVICTIONS = 4;
const MOST_ACCESSES = 200;
const CAUSES: [keyof MissCauses, string, string][] = [
  [
    "first_touch",
    "First touch",
    "This cache had never held the line. Every SM has its own L1, so a line can be new to many.",
  ],
  ["evicted", "Evicted", "The cache had held the line, and gave up its place before it was wanted again."],
  ["bypassed", "Bypassed", "A hint or a setting kept the load out of this cache."],
  ["sector_not_fetched", "Sector not fetched", "The line was there, but not this 32-byte sector of it."],
];

export function create(): Panel {
  return (session, root) => () => {
    const { shown } = session;
    if (!shown?.report) return undefined;
    const { explanation, accesses, total } = shown.report;
    const before = session.baseline?.report?.explanation ?? undefined;
    const names = bufferNames(shown, total);
    if (session.seekLanes) {
      // The explanation pushes them down when it comes.
      session.seekLanes = !explanation;
      queueMicrotask(() => root.querySelector(".lanes")?.scrollIntoView({ block: "nearest" }));
    }

    return [
      explanation
        ? [causes(session, names, explanation, before), evictions(session, explanation.evictions, before?.evictions)]
        : [
            h("p.empty", {}, shown.phase === "running" ? "Tracing the misses…" : "Run again to trace the misses."),
            undefined,
          ],
      accessList(session, accesses),
      explanation && timelineCharts(session, names, explanation.timeline, before?.timeline),
    ];
  };
}

function causes(session: Session, names: string[], now: Explanation, before: Explanation | undefined): Child {
  const level = (title: string, key: "l1_misses" | "l2_misses"): Child => {
    const all = [now, before].flatMap((side) => Object.values(side?.[key] ?? {}).flatMap(Object.values));
    const most = Math.max(1, ...all);
    const missed = (name: string): boolean =>
      [now, before].some((side) => sum(Object.values(side?.[key][name] ?? {})) > 0);
    const rows = names.filter(missed).map((name) => [
      bufferName(name, session.colour(name)),
      ...CAUSES.map(([cause]) => {
        const sectors = now[key][name]?.[cause] ?? 0;
        const was = before && (before[key][name]?.[cause] ?? 0);
        return h(
          "div.cause",
          { "data-cause": `${key}.${name}.${cause}` },
          h("span", {}, sectors > 0 ? bytes(sectors * SECTOR_BYTES) : NONE),
          was !== undefined && was !== sectors && h("small.was", {}, `was ${bytes(was * SECTOR_BYTES)}`),
          bar(sectors / most, session.colour(name), was && was / most),
        );
      }),
    ]);
    const heads = CAUSES.map(([, label, meaning]) => h("span.figure", tip({ meaning }), label));
    return rows.length > 0 && table([title, ...heads], rows, "list.causes");
  };
  return card(
    "why",
    "Misses by cause",
    undefined,
    session.shown?.device?.dialect === "cuda" && level("L1 misses", "l1_misses"),
    level("L2 misses", "l2_misses"),
    caption("Bytes that loads did not find, over all launches. The causes come from a sample of the lines."),
  );
}

function evictions(session: Session, now: Eviction[], before: Eviction[] | undefined): Child {
  const same = (a: Eviction, b: Eviction): boolean => a.level === b.level && a.by === b.by && a.victim === b.victim;
  const linesIn = (list: Eviction[], pair: Eviction): number => list.find((other) => same(pair, other))?.lines ?? 0;
  const ranked = [...now, ...(before ?? [])].toSorted((a, b) => b.lines - a.lines);
  const pairs = ranked.filter((pair, index) => ranked.findIndex((other) => same(pair, other)) === index);
  const most = ranked[0]?.lines || 1;
  const name = (buffer: string): Child => bufferName(buffer, session.colour(buffer));
  const worst = ["l2", "l1"].flatMap((level) => pairs.filter((pair) => pair.level === level).slice(0, MOST_EVICTIONS));
  const rows = worst.map((pair) => [
    [name(pair.by), " evicted ", pair.by === pair.victim ? "itself" : name(pair.victim)],
    pair.level === "l1" ? "L1" : "L2",
    h(
      "div.cause",
      {},
      h("span", {}, count(linesIn(now, pair))),
      before &&
        linesIn(before, pair) !== linesIn(now, pair) &&
        h("small.was", {}, `was ${count(linesIn(before, pair))}`),
      bar(linesIn(now, pair) / most, session.colour(pair.by), before && linesIn(before, pair) / most),
    ),
  ]);
  return card(
    "evictions",
    "Who evicted whom",
    undefined,
    rows.length > 0 ? table(["Buffers", "From", "Lines"], rows) : caption("No buffer lost a line."),
  );
}

function accessList(session: Session, accesses: Access[]): Child {
  const { shown } = session;
  const widest = accesses.reduce(
    (best, one, index) => (one.sectors.length > (accesses[best]?.sectors.length ?? 0) ? index : best),
    0,
  );
  const chosen = accesses[session.access ?? -1] ?? accesses[widest];
  const textOf = ({ span }: Access): string => shown?.pattern.source.slice(span.start, span.end).slice(0, 48) ?? "";
  const rows = accesses.slice(0, MOST_ACCESSES).map((access, index) => [
    button(bufferName(textOf(access), session.colour(access.buffer)), () => session.selectAccess(index), {
      "aria-pressed": access === chosen,
    }),
    String(access.line),
    access.kind,
    number(access.sectors_per_request),
    percent(access.rates.l1_hit),
    percent(access.rates.l2_avoids_dram),
  ]);
  return (
    chosen &&
    card(
      "accesses",
      "Accesses, lane by lane",
      undefined,
      scroller("Accesses", table(["Access", "Line", "Kind", "Sectors a request", "L1 hits", "L2 hits"], rows)),
      laneChart(chosen, textOf(chosen), session.colour(chosen.buffer), shown?.device?.dialect === "cuda"),
    )
  );
}
