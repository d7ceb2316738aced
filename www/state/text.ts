// Changes to a text.

import type { Edit } from "../engine/types.ts";

/** Replaces the characters from `from` up to `to`. */
export interface Splice {
  from: number;
  to: number;
  insert: string;
}

export function spliced(text: string, { from, to, insert }: Splice): string {
  return text.slice(0, from) + insert + text.slice(to);
}

/** The smallest splice that turns `before` into `after`. */
export function difference(before: string, after: string): Splice {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before.charCodeAt(head) === after.charCodeAt(head)) head++;
  const fromEnd = (text: string): number => text.charCodeAt(text.length - 1 - tail);
  while (tail < shorter - head && fromEnd(before) === fromEnd(after)) tail++;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}

export function applyEdits(source: string, edits: Edit[]): string {
  const lastFirst = edits.toSorted((a, b) => a.span.start - b.span.start).reverse();
  return lastFirst.reduce(
    (text, { span, text: insert }) => spliced(text, { from: span.start, to: span.end, insert }),
    source,
  );
}

/** The editor keeps no carriage returns or byte-order mark, and spans must count the same characters as it does. */
export function asEdited(text: string): string {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}
