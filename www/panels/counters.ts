// Every figure as a table: by buffer, by launch, and the device's own.

import { FIGURES, figure, type Key } from "../charts/figures.ts";
import { type Scope, scopeOf, scopePickers } from "../charts/scope.ts";
import type { DeviceInfo, Launch } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { download } from "../ui/download.ts";
import { bytes, integer, percent, time } from "../ui/format.ts";
import { bufferName, button, caption, card, scroller, table } from "../ui/parts.ts";
import type { Panel } from "../views/panels.ts";

const MOST_LAUNCHES = 64;

export function create(): Panel {
  return (session) => () => {
    const scope = scopeOf(session);
    return scope && [byBuffer(session, scope), byLaunch(session, scope), deviceFigures(scope.device)];
  };
}

function byBuffer(session: Session, scope: Scope): Child {
  const slices = scope.buffer ? scope.buffers : [scope, ...scope.buffers];
  const heads = scope.buffers.map(({ name, colour }) => bufferName(name, colour));
  const keys = (Object.keys(FIGURES) as Key[]).filter((key) => scope.hasL1 || !/l1_hit|_sm|sm_|profiler/.test(key));
  const rows = keys.map((key) => [
    FIGURES[key].label,
    // A buffer has no time of its own.
    ...slices.map((slice, index) => (key !== "time_ns" || index === 0) && h("div.amount", {}, figure(slice, key))),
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
  const columns: [string, (launch: Launch) => string][] = [
    ["Time", ({ counters }) => time(counters.time_ns)],
    ["L2 hits", ({ counters }) => percent(counters.rates.l2_avoids_dram)],
    ["From DRAM", ({ counters }) => bytes(counters.bytes.dram_to_l2)],
  ];
  if (hasL1) {
    columns.splice(1, 0, ["L1 hits", ({ counters }) => percent(counters.rates.l1_hit)]);
    columns.push(
      ["L1 / shared", ({ l1_bytes: l1, counters }) => `${bytes(l1)} / ${bytes(counters.shared_config_bytes)}`],
      ["Blocks an SM", (launch) => integer(launch.blocks_per_sm)],
    );
  }
  const rows = report.launches.slice(0, MOST_LAUNCHES).map((launch, index) => {
    const before = session.baseline?.report?.launches[index];
    const cell = (text: (launch: Launch) => string): Child =>
      h("div.amount", {}, text(launch), before && h("small.was", {}, `was ${text(before)}`));
    return [`${index + 1}. ${launch.kernel}`, ...columns.map(([, text]) => cell(text))];
  });
  return card(
    "launches",
    "Launches",
    undefined,
    scroller("Figures by launch", table(["Kernel", ...columns.map(([head]) => head)], rows)),
    report.launches.length > MOST_LAUNCHES && caption(`The first ${MOST_LAUNCHES}. The JSON report has them all.`),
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
