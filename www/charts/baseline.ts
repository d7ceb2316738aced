// What the charts are compared with: a pinned run, or what the profiler measured.

import type { Beside, Counters, Difference, Launch, Report, Summary } from "../engine/index.ts";
import { attempt } from "../state/run.ts";
import type { Session } from "../state/session.ts";

/** The other side of some counters. */
export interface Other {
  /** It stands before each figure. */
  label: "was" | "measured";
  /** By its path in `Counters`. A profile lacks many. */
  value(key: string): number | undefined;
  differences: Difference[];
  beyondMargin: string[];
}

export function read(counters: Counters | undefined, key: string): number | undefined {
  const found = key.split(".").reduce<unknown>((part, name) => (part as Record<string, unknown>)?.[name], counters);
  return typeof found === "number" ? found : undefined;
}

/** Keeps the last result of a question about a report and one other thing. */
function remembered<T>(): (report: Report, other: object, work: () => T) => T {
  const known = new WeakMap<Report, { other: object; result: T }>();
  return (report, other, work) => {
    const entry = known.get(report)?.other === other ? known.get(report) : undefined;
    const result = entry ? entry.result : work();
    known.set(report, { other, result });
    return result;
  };
}

const pairings = remembered<(number | null)[]>();
const comparisons = remembered<Beside | undefined>();

/** Part of a run is no ground for comparison. */
export function pinnedReport({ baseline }: Session): Report | undefined {
  return baseline?.settled ? baseline.report : undefined;
}

/** The baseline's launch of the same kernel. */
export function pinnedLaunch(session: Session, index: number): Launch | undefined {
  const [report, pinned] = [session.shown?.report, pinnedReport(session)];
  if (!report || !pinned) return undefined;
  const kernels = ({ launches }: Report): string[] => launches.map(({ kernel }) => kernel);
  const places = pairings(report, pinned, () => session.engine.pairLaunches(kernels(report), kernels(pinned)));
  return pinned.launches[places[index] ?? -1];
}

/** Of one launch, or of all. */
export function pinnedSummary(session: Session, launch: number | undefined): Summary | undefined {
  return launch === undefined ? pinnedReport(session)?.total : pinnedLaunch(session, launch);
}

export function measured(session: Session): Beside | undefined {
  const { shown, engine } = session;
  const { profile } = session.doc.now;
  if (!profile || !shown?.report || !shown.settled) return undefined;
  const { job, report } = shown;
  return comparisons(report, profile, () => attempt(() => engine.besideProfile(job, report, profile)));
}

/** For one launch or all, and one buffer or all. */
export function otherSide(
  session: Session,
  launch: number | undefined,
  buffer: string | undefined,
  counters: Counters,
): Other | undefined {
  const beside = measured(session);
  if (beside) {
    const whole = beside.launches.every(Boolean) ? beside.total : undefined;
    const pair = launch === undefined ? whole : beside.launches[launch];
    if (!pair || buffer !== undefined) return undefined;
    const { figures, differences, beyond_margin: beyondMargin } = pair;
    return { label: "measured", value: (key) => figures[key], differences, beyondMargin };
  }
  const summary = pinnedSummary(session, launch);
  if (!summary || (buffer !== undefined && !Object.hasOwn(summary.buffers, buffer))) return undefined;
  const before = buffer === undefined ? summary.counters : (summary.buffers[buffer] as Counters);
  const differences = session.shown?.settled ? session.engine.differences(before, counters) : [];
  return { label: "was", value: (key) => read(before, key), differences, beyondMargin: [] };
}
