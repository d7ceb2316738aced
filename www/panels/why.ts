// Why loads missed: by cause, by who evicted whom, over time, and lane by lane.

import { pinnedReport } from "../charts/baseline.ts";
import { laneChart } from "../charts/lanes.ts";
import { bufferNames } from "../charts/scope.ts";
import { timelineCharts } from "../charts/timeline.ts";
import type { Access, Eviction, Explanation, MissCauses } from "../engine/index.ts";
import { originOf, snippetOf } from "../state/files.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { bytes, NONE, number, percent, sum } from "../ui/format.ts";
import { bar, bufferName, button, caption, card, scroller, table } from "../ui/parts.ts";
import { tip } from "../ui/tooltip.ts";
import type { Panel } from "../views/panels.ts";

const SECTOR_BYTES = 32;
/** For each cache. */
const MOST_EVICTIONS = 4;
/** These causes have a column even where nothing has them. */
const ALWAYS_SHOWN = 4;
const MOST_ACCESSES = 200;
const MOST_CHARACTERS = 48;
const CAUSES: [keyof MissCauses, string, string][] = [
  [
    "first_touch",
    "First touch",
    "This cache had never held the line. Every SM has its own L1, so a line can be new to many.",
  ],
  ["evicted", "Evicted", "The cache had held the line, and gave up its place before it was wanted again."],
  ["bypassed", "Bypassed", "A hint or a setting kept the load out of this cache."],
  ["sector_not_fetched", "Sector not fetched", "The line was there, but not this 32-byte sector of it."],
  ["fetched_beside", "Beside a miss", "No load asked for these bytes. The cache fetches more than a sector at a time."],
  ["not_for_loads", "Not for loads", "Read for atomics, for prefetches, and to complete partly written sectors."],
];

export function create(): Panel {
  return (session, root) => () => {
    const { shown } = session;
    if (!shown?.report) return undefined;
    const { explanation, accesses, total } = shown.report;
    const before = pinnedReport(session)?.explanation ?? undefined;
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
  const everyRow = [now, before]
    .flatMap((side) => (side ? [side.l1_misses, side.l2_misses] : []))
    .flatMap(Object.values);
  const columns = CAUSES.filter(([cause], index) => index < ALWAYS_SHOWN || everyRow.some((row) => row[cause] > 0));

  const level = (title: string, key: "l1_misses" | "l2_misses", total: [label: string, meaning: string]): Child => {
    const rowOf = (side: Explanation | undefined, name: string): Partial<MissCauses> =>
      side && Object.hasOwn(side[key], name) ? (side[key][name] as MissCauses) : {};
    const whole = (side: Explanation | undefined, name: string): number => sum(Object.values(rowOf(side, name)));
    const missed = names.filter((name) => whole(now, name) + whole(before, name) > 0);
    const most = Math.max(1, ...missed.flatMap((name) => [whole(now, name), whole(before, name)]));
    const cell = (name: string, cause: string, read: (side: Explanation) => number): Child =>
      h(
        "div.cause",
        { "data-cause": `${key}.${name}.${cause}` },
        amount(read(now), before && read(before), most, session.colour(name)),
      );
    const rows = missed.map((name) => [
      bufferName(name, session.colour(name)),
      ...columns.map(([cause]) => cell(name, cause, (side) => rowOf(side, name)[cause] ?? 0)),
      cell(name, "total", (side) => whole(side, name)),
    ]);
    const heads = [...columns.map(([, ...head]) => head), total];
    const explained = heads.map(([label, meaning]) => h("span.figure", tip({ meaning }), label));
    return rows.length > 0 && table([title, ...explained], rows, "list.causes");
  };
  return card(
    "why",
    "Misses by cause",
    undefined,
    scroller("Misses", [
      level("L1 misses", "l1_misses", ["From L2", "All of these together: what Overview has as read from L2."]),
      level("L2 misses", "l2_misses", ["From DRAM", "All of these together: what Overview has as read from DRAM."]),
    ]),
    caption("Bytes that each cache had to fetch, over all launches. The causes come from a sample of the lines."),
  );
}

/** Some sectors in bytes and as a bar, with the baseline's. */
function amount(sectors: number, was: number | undefined, most: number, colour: string): Child {
  const text = (sectors: number): string => bytes(sectors * SECTOR_BYTES);
  return [
    h("span", {}, sectors > 0 ? text(sectors) : NONE),
    was !== undefined && text(was) !== text(sectors) && h("small.was", {}, `was ${text(was)}`),
    bar(sectors / most, colour, was && was / most),
  ];
}

/** Ranked by the misses that followed. To lose a line that is never wanted again costs nothing. */
function evictions(session: Session, now: Eviction[], before: Eviction[] | undefined): Child {
  const same = (a: Eviction, b: Eviction): boolean => a.level === b.level && a.by === b.by && a.victim === b.victim;
  const missedIn = (list: Eviction[], pair: Eviction): number =>
    list.find((other) => same(pair, other))?.missed_sectors ?? 0;
  const harmful = [...now, ...(before ?? [])].filter((pair) => pair.missed_sectors > 0);
  const worstIn = (level: Eviction["level"]): Eviction[] => {
    const ranked = harmful.filter((pair) => pair.level === level).sort((a, b) => b.missed_sectors - a.missed_sectors);
    const worst: Eviction[] = [];
    for (const pair of ranked) {
      if (worst.length < MOST_EVICTIONS && !worst.some((other) => same(pair, other))) worst.push(pair);
    }
    return worst;
  };
  const worst = [...worstIn("l2"), ...worstIn("l1")];
  const most = Math.max(1, ...worst.map((pair) => pair.missed_sectors));
  const name = (buffer: string): Child => bufferName(buffer, session.colour(buffer));
  const rows = worst.map((pair) => [
    [name(pair.by), " evicted ", pair.by === pair.victim ? "itself" : name(pair.victim)],
    pair.level === "l1" ? "L1" : "L2",
    h("div.cause", {}, amount(missedIn(now, pair), before && missedIn(before, pair), most, session.colour(pair.by))),
  ]);
  return card(
    "evictions",
    "Who evicted whom",
    undefined,
    rows.length > 0
      ? table(["Buffers", "From", "Missed later"], rows)
      : caption("No line that was evicted was wanted again."),
  );
}

/** An instruction of PTX goes by the line that it was compiled from. */
function placeOf(access: Access): string {
  const { file, line } = originOf(access) ?? access;
  return file ? `${file}:${line}` : String(line);
}

function accessList(session: Session, accesses: Access[]): Child {
  const { shown } = session;
  const widest = accesses.reduce(
    (best, one, index) => (one.sectors_per_request > (accesses[best]?.sectors_per_request ?? 0) ? index : best),
    0,
  );
  const chosen = accesses[session.access ?? -1] ?? accesses[widest];
  const textOf = (access: Access): string => {
    const text = snippetOf(access, shown?.pattern.source ?? "", shown?.pattern.files).replace(/\s+/g, " ");
    return text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text;
  };
  const rows = accesses.slice(0, MOST_ACCESSES).map((access, index) => [
    button(bufferName(textOf(access), session.colour(access.buffer)), () => session.selectAccess(index), {
      "aria-pressed": access === chosen,
    }),
    placeOf(access),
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
