// A slider and a field for each constant.

import type { Gesture } from "../state/document.ts";
import { headersOf } from "../state/files.ts";
import { outlineOf } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { applyEdits } from "../state/text.ts";
import { type Child, h, withValue } from "../ui/dom.ts";
import { committedField } from "../ui/parts.ts";

const OCTAVES = 5;
const STEPS = [1, 1.25, 1.5, 1.75];

/** Whole numbers from a 32nd of `value` to 32 times it, with `value` among them. */
function stopsAround(value: number): number[] {
  const size = Math.abs(value) || 1;
  const octaves = Array.from({ length: 2 * OCTAVES + 1 }, (_, index) => size * 2 ** (index - OCTAVES));
  const stops = octaves.flatMap((octave) => STEPS.map((step) => Math.round(octave * step)));
  const within = stops.filter((stop) => stop > 0 && stop <= size * 2 ** OCTAVES && Number.isSafeInteger(stop));
  return [...new Set([value, ...within])].sort((a, b) => a - b);
}

/** Writes the value, unless the constant would then hold another: its type may be too narrow. */
function setConstant(session: Session, name: string, value: number, gesture?: Gesture): void {
  const { engine, doc } = session;
  const source = applyEdits(session.source, engine.setConstant(session.source, name, value, headersOf(doc.now.files)));
  const written = outlineOf(engine, { ...doc.now, source }).constants.find((constant) => constant.name === name);
  if (written?.value === value) session.change({ source }, gesture);
  else session.tell(`\`${name}\` keeps its value, as its type cannot hold ${value}.`);
}

function typeConstant(session: Session, name: string, text: string): void {
  const value = text ? Number(text) : Number.NaN;
  if (Number.isSafeInteger(value)) setConstant(session, name, value);
  else if (Number.isInteger(value)) session.tell(`\`${name}\` keeps its value, as ${text} is too large.`);
  else session.tell(`\`${name}\` keeps its value, as it takes a whole number.`);
}

/** `only` lists the constants to show; empty means all. */
export function sliders(session: Session): (only: string[]) => Child {
  // A slider keeps its range while it is dragged, and takes a new one when the value changes any other way.
  const ranges = new Map<string, { stops: number[]; value: number }>();
  let drag: Gesture = Symbol();

  const slider = (name: string, value: number): Child => {
    const known = ranges.get(name);
    const stops = known?.value === value ? known.stops : stopsAround(value);
    const slide = (to: number): void => {
      setConstant(session, name, to, drag);
      const held = session.run.outline.constants.find((constant) => constant.name === name);
      ranges.set(name, { stops, value: held?.value ?? value });
    };
    const release = (event: Event): void => {
      drag = Symbol();
      // The handle may have gone past the last value that the constant could take.
      const held = ranges.get(name)?.value ?? value;
      (event.target as HTMLInputElement).value = String(stops.indexOf(held));
    };
    return h(
      "div.slider",
      { key: name },
      h("code", {}, name),
      h("input", {
        type: "range",
        "aria-label": name,
        "aria-valuetext": String(value),
        max: stops.length - 1,
        value: String(stops.indexOf(value)),
        oninput: withValue((index) => slide(stops[Number(index)] ?? value)),
        onchange: release,
      }),
      committedField(
        { class: "mono", type: "number", "aria-label": `Value of ${name}`, value: String(value) },
        (text) => typeConstant(session, name, text),
      ),
    );
  };

  return (only) => {
    const { constants } = session.run.outline;
    const listed = constants.filter(({ name, derived }) => (only.length > 0 ? only.includes(name) : !derived));
    // Moving one of these replaces its formula with a number, so they are a click away.
    const computed = only.length > 0 ? [] : constants.filter(({ derived }) => derived);
    const group = (label: string, some: typeof constants): Child =>
      some.length > 0 &&
      h(
        "div.sliders",
        { role: "group", "aria-label": label },
        some.map(({ name, value }) => slider(name, value)),
      );
    return [
      group("Constants", listed),
      computed.length > 0 &&
        h("details", {}, h("summary", {}, "Constants computed from others"), group("Computed constants", computed)),
    ];
  };
}
