// A slider and a field for each constant.

import type { Session } from "../state/session.ts";
import { type Child, h, withValue } from "../ui/dom.ts";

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

/** `only` lists the constants to show; empty means all. */
export function sliders(session: Session): (only: string[]) => Child {
  // A slider keeps its range while it is dragged, and takes a new one when the value changes any other way.
  const ranges = new Map<string, { stops: number[]; value: number }>();

  const slider = (name: string, value: number): Child => {
    const known = ranges.get(name);
    const stops = known?.value === value ? known.stops : stopsAround(value);
    const set = (to: number): void => session.edit((source) => session.engine.setConstant(source, name, to));
    const slide = (to: number): void => {
      ranges.set(name, { stops, value: to });
      set(to);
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
      }),
      h("input.mono", {
        type: "number",
        "aria-label": `Value of ${name}`,
        value: String(value),
        onchange: withValue((text) => text && Number.isSafeInteger(Number(text)) && set(Number(text))),
      }),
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
