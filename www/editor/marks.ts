// Which of a run's figures and faults stand at which line of the text on show.

import type { Diagnostic as Underline } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import type { Access, Diagnostic, Rewrite, Span } from "../engine/index.ts";
import { originOf } from "../state/files.ts";
import { sum } from "../ui/format.ts";

/** One row of the margin. */
export interface Row {
  /** The places, among the report's accesses, of those that it stands for. */
  indices: number[];
  accesses: Access[];
}

/** The line of `file` that has the access, or that it was compiled from. */
export function lineIn(file: string | null, access: Access | Rewrite): number | undefined {
  return [access, originOf(access)].find((place) => place?.file === file)?.line;
}

/**
 * The rows of each line, counted from 1, of the pattern or of one of its files. A compiler makes many instructions of
 * one load in the source, so at a source line those of one buffer and kind share a row.
 */
export function rowsByLine(accesses: Access[], file: string | null): Map<number, Row[]> {
  const lines = new Map<number, Row[]>();
  for (const [index, access] of accesses.entries()) {
    const { buffer, kind } = access;
    const written = access.file === file;
    const line = lineIn(file, access);
    if (!line) continue;
    const rows = lines.get(line) ?? [];
    lines.set(line, rows);
    const shared = !written && rows.find(({ accesses: [first] }) => first.buffer === buffer && first.kind === kind);
    const row = shared || { indices: [], accesses: [] };
    if (!shared) rows.push(row);
    row.indices.push(index);
    row.accesses.push(access);
  }
  return lines;
}

/** Each hit rate is weighted by the sectors that reach its cache. */
export function figuresOf(accesses: Access[]): { sectors: number; l1: number | null; l2: number | null } {
  const mean = (value: (access: Access) => number | null, weight: (access: Access) => number): number | null => {
    const counted = accesses.filter((access) => value(access) !== null);
    const total = sum(counted.map(weight));
    return total > 0 ? sum(counted.map((access) => (value(access) ?? 0) * weight(access))) / total : null;
  };
  const sectors = (access: Access): number => access.requests * access.sectors_per_request;
  const pastL1 = (access: Access): number => sectors(access) * (1 - (access.rates.l1_hit ?? 0));
  const [first] = accesses;
  if (accesses.length === 1)
    return { sectors: first.sectors_per_request, l1: first.rates.l1_hit, l2: first.rates.l2_avoids_dram };
  return {
    sectors:
      mean(
        (access) => access.sectors_per_request,
        (access) => access.requests,
      ) ?? 0,
    l1: mean(({ rates }) => rates.l1_hit, sectors),
    l2: mean(({ rates }) => rates.l2_avoids_dram, pastL1),
  };
}

/** A span in a file counts bytes, so there the line and column say where it starts. */
export function rangeOf({ span, file, line, column }: Diagnostic, doc: Text): Span {
  const { start = 0, end = 0 } = span ?? {};
  const { from, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
  const at = file ? from + [...text].slice(0, column - 1).join("").length : start;
  return { start: Math.min(at, doc.length), end: Math.min(at + end - start, doc.length) };
}

export function underlines(diagnostics: Diagnostic[], file: string | null, doc: Text): Underline[] {
  const here = diagnostics.filter((diagnostic) => diagnostic.span && diagnostic.file === file);
  return here.map((diagnostic) => {
    const { severity, message, help } = diagnostic;
    const { start, end } = rangeOf(diagnostic, doc);
    const text = `${message}${help ? `\n${help}` : ""}`;
    return { from: start, to: end, severity: severity === "note" ? "info" : severity, message: text };
  });
}
