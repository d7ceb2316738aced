// The gutter that shows each access's sectors a request and its hit rates, beside its line.

import { type Extension, RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter } from "@codemirror/view";
import type { Report } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { type Child, h, render } from "../ui/dom.ts";
import { number, percent } from "../ui/format.ts";
import { figuresOf, lineIn, type Row, rowsByLine } from "./marks.ts";
import { rewriteRow } from "./rewrites.ts";

/** The list under "Why it missed" has the rest. */
const MOST_A_LINE = 4;

/** Lines count from 1. */
const NOWHERE = 0;

const LEGEND =
  "For each access: the sectors that a request touches, and its hit rates. In the full playground, click one for its lanes.";

class Marker extends GutterMarker {
  readonly rows: Child[];

  constructor(rows: Child[]) {
    super();
    this.rows = rows;
  }

  override eq(other: Marker): boolean {
    return JSON.stringify(this.rows) === JSON.stringify(other.rows);
  }

  override toDOM(): HTMLElement {
    const dom = document.createElement("div");
    render(dom, this.rows);
    return dom;
  }
}

function row(session: Session, { accesses, indices }: Row): Child {
  const [{ buffer, kind }] = accesses;
  const [index] = indices;
  const { sectors, l1, l2 } = figuresOf(accesses);
  const hits = [l1, l2].map(percent);
  const what = accesses.length > 1 ? `${accesses.length} ${kind} instructions` : kind;
  const loads = kind === "load";
  const summary = `${number(sectors)} sectors a request${loads ? `, ${hits[0]} hits in L1, ${hits[1]} in L2` : ""}`;
  return h(
    "div.access",
    {
      class: indices.includes(session.access ?? -1) && "selected",
      style: { "--colour": session.colour(buffer) },
      "data-access": index,
      "data-tip": `The ${what} of ${buffer}: ${summary}. `,
      onclick: () => session.selectAccess(index),
    },
    h("b", {}, String(Number(sectors.toFixed(sectors < 10 ? 1 : 0)))),
    loads ? hits.map((rate) => h("span", {}, rate)) : h("span.kind", {}, kind),
  );
}

/** A marker for each line with an access, under a heading on the line before the first. */
export function accessMarks(session: Session, report: Report | undefined, doc: Text): RangeSet<Marker> {
  const file = session.file?.name ?? null;
  const rows = rowsByLine(report?.accesses ?? [], file);
  const rewrites = Map.groupBy(report?.rewrites ?? [], (one) => lineIn(file, one) ?? NOWHERE);
  rewrites.delete(NOWHERE);
  const contentOf = (line: number): Child[] => {
    const figures = (rows.get(line) ?? []).map((one) => row(session, one));
    const changed = rewrites.get(line);
    return changed
      ? [...figures.slice(0, MOST_A_LINE - 1), rewriteRow(session, changed)]
      : figures.slice(0, MOST_A_LINE);
  };
  // A source file may be shorter than the one that was compiled.
  const lines = [...new Set([...rows.keys(), ...rewrites.keys()])]
    .filter((line) => line <= doc.lines)
    .sort((a, b) => a - b);
  const mark = (line: number, content: Child[]) => new Marker(content).range(doc.line(line).from);
  const marks = lines.map((line) => mark(line, contentOf(line)));
  const heads = ["sectors", "L1", "L2"].map((head) => h("span", {}, head));
  if (lines[0] > 1) marks.unshift(mark(lines[0] - 1, [h("div.access-heads", { "data-tip": LEGEND }, heads)]));
  return RangeSet.of(marks);
}

export const showAccesses = StateEffect.define<RangeSet<Marker>>();

const markers = StateField.define<RangeSet<Marker>>({
  create: () => RangeSet.empty,
  update: (set, { effects, changes }) => effects.find((effect) => effect.is(showAccesses))?.value ?? set.map(changes),
});

/** A line makes room for its rows. */
const tallLines = EditorView.decorations.compute([markers, "doc"], (state) => {
  const lines = [];
  for (const cursor = state.field(markers).iter(); cursor.value; cursor.next()) {
    lines.push(
      Decoration.line({ class: `annotated rows-${cursor.value.rows.length}` }).range(
        state.doc.lineAt(cursor.from).from,
      ),
    );
  }
  return Decoration.set(lines);
});

export const accessGutter: Extension = [
  markers,
  tallLines,
  gutter({ class: "accesses", side: "after", markers: ({ state }) => state.field(markers) }),
];
