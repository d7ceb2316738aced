// The part of a report that the charts show, paired with the same part of the baseline's.

import type { Counters, DeviceInfo, Report, Summary } from "../engine/index.ts";
import type { Run } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { type Child, h, withValue } from "../ui/dom.ts";
import { type Other, otherSide, pinnedSummary } from "./baseline.ts";

/** The counters of one buffer, or of all. */
export interface Slice {
  counters: Counters;
  baseline: Other | undefined;
}

export interface BufferSlice extends Slice {
  name: string;
  colour: string;
}

export interface Scope extends Slice {
  device: DeviceInfo;
  /** False on an Ascend core, whose copies pass through none. */
  hasL1: boolean;
  report: Report;
  launch: Report["launches"][number] | undefined;
  summary: Summary;
  /** A pinned run's. A profile has none. */
  baselineSummary: Summary | undefined;
  /** The one buffer that the charts are narrowed to. */
  buffer: string | undefined;
  buffers: BufferSlice[];
}

/** A menu of more launches than this would help nobody, and would be slow to draw. */
const MOST_LAUNCHES = 256;

/** In the order of their declarations, with local memory last. */
export function bufferNames(run: Run, summary: Summary): string[] {
  const declared = run.outline.buffers.map(({ name }) => name).filter((name) => Object.hasOwn(summary.buffers, name));
  return [...new Set([...declared, ...Object.keys(summary.buffers)])];
}

export function scopeOf(session: Session): Scope | undefined {
  const { shown, view } = session;
  if (!shown?.report || !shown.device) return undefined;
  const { report, device } = shown;
  const launch = report.launches[view.launch ?? -1];
  const summary = launch ?? report.total;
  const index = launch && view.launch;
  const baselineSummary = pinnedSummary(session, index);
  const names = bufferNames(shown, summary);
  const buffer = names.find((name) => name === view.buffer);

  const slice = (name: string | undefined): Slice => {
    const counters = name === undefined ? summary.counters : (summary.buffers[name] as Counters);
    return { counters, baseline: otherSide(session, index, name, counters) };
  };
  const buffers = (buffer ? [buffer] : names).map((name) => ({ name, colour: session.colour(name), ...slice(name) }));
  const hasL1 = device.dialect === "cuda";
  return { ...slice(buffer), device, hasL1, report, launch, summary, baselineSummary, buffer, buffers };
}

export function scopePickers(session: Session, { report, launch, summary, buffer }: Scope): Child {
  const launches = report.launches.slice(0, MOST_LAUNCHES);
  const names = session.shown ? bufferNames(session.shown, summary) : [];
  return [
    launches.length > 1 &&
      h(
        "select",
        {
          "aria-label": "Launch",
          value: launch ? String(session.view.launch) : "",
          onchange: withValue((index) => session.look({ launch: index ? Number(index) : undefined })),
        },
        h("option", { value: "" }, `All ${report.launches.length} launches`),
        launches.map(({ kernel }, index) => h("option", { value: String(index) }, `${index + 1}. ${kernel}`)),
      ),
    names.length > 1 &&
      h(
        "select",
        {
          "aria-label": "Buffer",
          value: buffer ?? "",
          onchange: withValue((name) => session.look({ buffer: name || undefined })),
        },
        h("option", { value: "" }, "All buffers"),
        names.map((name) => h("option", { value: name }, name)),
      ),
  ];
}
