// The reader's work as one value, which is opened, saved, undone and shared whole.
//
// Nothing else holds text, files or undo history, so undo cannot reach from one document into another.

import type { Profile } from "../engine/types.ts";
import { type Attachment, sameFiles, sizeOf } from "./files.ts";
import { difference, type Splice, spliced } from "./text.ts";

/** All that decides a result. */
export interface Pattern {
  source: string;
  /** The text of the user's own device file, which stands in for the pattern's device. */
  deviceFile?: string | undefined;
  files?: Attachment[] | undefined;
}

/** A document at one moment. It has at most one of `baseline` and `profile`. */
export interface Revision extends Pattern {
  baseline?: Pattern | undefined;
  /** A measured baseline: what was read from Nsight Compute's output, and that file's name. */
  profile?: (Profile & { name: string }) | undefined;
}

/** Changes made under one gesture, such as a drag or a burst of typing, are undone together. */
export type Gesture = symbol;

/** What leads from one revision to its neighbour. It survives JSON, but for its gesture. */
export interface Step {
  splice: Splice;
  /** The other parts that differ. Null removes one. */
  parts: { [Name in Part]?: Revision[Name] | null };
  gesture?: Gesture | undefined;
}

export interface Doc {
  now: Revision;
  /** In both, the nearest step is the last. */
  past: Step[];
  future: Step[];
}

const PARTS = ["deviceFile", "files", "baseline", "profile"] as const;
type Part = (typeof PARTS)[number];

const MOST_STEPS = 500;
/** Of the text and files that the steps keep alive. */
const MOST_BYTES = 2 ** 28;

export function patternOf({ source, deviceFile, files }: Pattern): Pattern {
  return { source, deviceFile, files };
}

export function samePattern(a: Pattern | undefined, b: Pattern | undefined): boolean {
  return a?.source === b?.source && a?.deviceFile === b?.deviceFile && sameFiles(a?.files, b?.files);
}

export function sameRevision(a: Revision, b: Revision): boolean {
  return samePattern(a, b) && samePattern(a.baseline, b.baseline) && a.profile === b.profile;
}

export function newDoc(now: Revision): Doc {
  return { now, past: [], future: [] };
}

/** Whether a change under `gesture` would join the last step. */
export function continues({ past, future }: Doc, gesture: Gesture | undefined): boolean {
  return gesture !== undefined && future.length === 0 && past.at(-1)?.gesture === gesture;
}

export function revise(doc: Doc, next: Revision, gesture?: Gesture): Doc {
  if (sameRevision(doc.now, next)) return doc;
  const { now, past } = continues(doc, gesture) ? undo(doc) : doc;
  if (sameRevision(now, next)) return { now, past, future: [] };
  const steps = [...past, { ...stepBetween(next, now), gesture }].slice(-MOST_STEPS);
  return { now: next, past: nearest(steps, MOST_BYTES, weightOf), future: [] };
}

export function undo(doc: Doc): Doc {
  const step = doc.past.at(-1);
  if (!step) return doc;
  const now = take(step, doc.now);
  return { now, past: doc.past.slice(0, -1), future: [...doc.future, stepBetween(now, doc.now)] };
}

export function redo(doc: Doc): Doc {
  return doc.future.length > 0 ? reversed(undo(reversed(doc))) : doc;
}

/** As many of the nearest steps as `budget` pays for. The very nearest is free. */
export function nearest(steps: Step[], budget: number, cost: (step: Step) => number): Step[] {
  let first = Math.max(0, steps.length - 1);
  for (let spent = 0; first > 0; first--) {
    spent += cost(steps[first - 1]);
    if (spent > budget) break;
  }
  return steps.slice(first);
}

function reversed({ now, past, future }: Doc): Doc {
  return { now, past: future, future: past };
}

function weightOf({ splice, parts }: Step): number {
  return (parts.files ?? []).reduce((total, file) => total + sizeOf(file), splice.insert.length);
}

function stepBetween(from: Revision, to: Revision): Step {
  const parts = PARTS.filter((part) => from[part] !== to[part]).map((part) => [part, to[part] ?? null]);
  return { splice: difference(from.source, to.source), parts: Object.fromEntries(parts) };
}

function take({ splice, parts }: Step, from: Revision): Revision {
  const changed = Object.entries(parts).map(([part, value]) => [part, value ?? undefined]);
  return { ...from, ...Object.fromEntries(changed), source: spliced(from.source, splice) };
}
