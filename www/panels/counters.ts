// Every figure as a table: by buffer, by launch, and the device's own.

import { measured, otherSide, pinnedLaunch } from "../charts/baseline.ts";
import { FIGURES, figure, type Key } from "../charts/figures.ts";
import { type Scope, scopeOf, scopePickers } from "../charts/scope.ts";
import type { DeviceInfo, Launch } from "../engine/index.ts";
import { attempt, type Run } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { download } from "../ui/download.ts";
import { bytes, integer } from "../ui/format.ts";
import { bufferName, button, caption, card, prose, scroller, table } from "../ui/parts.ts";
import type { Panel } from "../views/panels.ts";

const MOST_LAUNCHES = 64;

type Column = [head: string, cell: (launch: Launch, index: number) => Child];

export function create(): Panel {
  return (session) => () => {
    const scope = scopeOf(session);
    return (
      scope && [
        byBuffer(session, scope),
        byLaunch(session, scope),
        profiler(session, scope),
        deviceFigures(scope.device),
      ]
    );
  };
}

function byBuffer(session: Session, scope: Scope): Child {
  const slices = scope.buffer ? scope.buffers : [scope, ...scope.buffers];
  const heads = scope.buffers.map(({ name, colour }) => bufferName(name, colour));
  const keys = (Object.keys(FIGURES) as Key[]).filter((key) => scope.hasL1 || !/l1_hit|_sm|sm_|profiler/.test(key));
  const rows = keys.map((key) => [
    FIGURES[key].label,
    // A buffer has no time of its own.
    ...slices.map(
      (slice, index) =>
        (key !== "time_ns" || index === 0) && h("div.amount", {}, figure(slice, key, scope.summary.time_margin)),
    ),
  ]);
  const save = (): void => download("report.json", JSON.stringify(scope.report, null, 2));
  return card(
    "counters",
    "Counters",
    [scopePickers(session, scope), button("Download JSON", save)],
    scroller("Counters by buffer", table(["Figure", ...(scope.buffer ? [] : ["All"]), ...heads], rows)),
  );
}

function byLaunch(session: Session, { report, hasL1 }: Scope): Child {
  const counter = (head: string, key: Key): Column => [
    head,
    (launch, index) =>
      figure(
        { counters: launch.counters, baseline: otherSide(session, index, undefined, launch.counters) },
        key,
        launch.time_margin,
      ),
  ];
  const setting = (head: string, text: (launch: Launch) => string): Column => [
    head,
    (launch, index) => {
      const before = pinnedLaunch(session, index);
      return [text(launch), before && text(before) !== text(launch) && h("small.was", {}, `was ${text(before)}`)];
    },
  ];
  const columns = [
    counter("Time", "time_ns"),
    hasL1 && counter("L1 hits", "rates.l1_hit"),
    counter("L2 hits", "rates.l2_avoids_dram"),
    counter("From DRAM", "bytes.dram_to_l2"),
    hasL1 &&
      setting("L1 / shared", ({ l1_bytes: l1, counters }) => `${bytes(l1)} / ${bytes(counters.shared_config_bytes)}`),
    hasL1 && setting("Blocks an SM", (launch) => integer(launch.blocks_per_sm)),
  ].filter((column) => column !== false);
  const rows = report.launches
    .slice(0, MOST_LAUNCHES)
    .map((launch, index) => [
      `${index + 1}. ${launch.kernel}`,
      ...columns.map(([, cell]) => h("div.amount", {}, cell(launch, index))),
    ]);
  return card(
    "launches",
    "Launches",
    undefined,
    scroller("Figures by launch", table(["Kernel", ...columns.map(([head]) => head)], rows)),
    report.launches.length > MOST_LAUNCHES && caption(`The first ${MOST_LAUNCHES}. The JSON report has them all.`),
  );
}

/** Working out the command compiles the pattern. */
const commands = new WeakMap<Run, string | undefined>();

function profiler(session: Session, { hasL1 }: Scope): Child {
  const { shown, engine } = session;
  if (!shown || !hasL1) return undefined;
  if (!commands.has(shown))
    commands.set(
      shown,
      attempt(() => engine.ncuCommand(shown.job)),
    );
  const beside = measured(session);
  const rows = beside?.total?.differences.map(({ key, label, current, baseline, change }) => [
    label,
    current,
    baseline,
    h("span", { class: beside.total?.beyond_margin.includes(key) && "worse" }, change),
  ]);
  return card(
    "launches.profiler",
    "Beside the profiler",
    undefined,
    beside
      ? [
          h("p", {}, prose(beside.summary)),
          rows && scroller("Measured figures", table(["Figure", "Predicted", "Measured", "Difference"], rows)),
          beside.notes.map((note) => caption(prose(note))),
        ]
      : caption("Drop Nsight Compute's CSV or text on the page, and its figures stand beside these."),
    h(
      "details",
      {},
      h("summary", {}, "The command that collects these counters"),
      h("pre.command.mono", {}, commands.get(shown)),
    ),
  );
}

function deviceFigures({ name, checked_note: note, figures }: DeviceInfo): Child {
  const rows = figures.map(({ key, value, grade, source }) => [h("code", {}, key), String(value), grade, source]);
  return card(
    "about",
    name,
    undefined,
    caption(note),
    h(
      "details",
      {},
      h("summary", {}, "The device's figures and their sources"),
      scroller("Device figures", table(["Figure", "Value", "Grade", "Source"], rows, "list.wordy")),
    ),
  );
}
