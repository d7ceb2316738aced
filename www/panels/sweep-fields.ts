// The controls of a sweep: its constant, its range and its curves.

import { METRICS } from "../charts/curves.ts";
import type { Metric, Series, Sweep } from "../engine/index.ts";
import type { Tools } from "../engine/tools.ts";
import { attempt } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { type Child, h, withValue } from "../ui/dom.ts";
import { button } from "../ui/parts.ts";
import { hintLabel } from "../views/hints.ts";

const MOST_POINTS = 64;
const MOST_CURVES = 5;

type Range = Record<"From" | "To" | "Points", string>;

function rangeOf({ values }: Sweep): Range {
  return { From: String(Math.min(...values)), To: String(Math.max(...values)), Points: String(values.length) };
}

function faultIn(range: Range): string | undefined {
  const isCount = (text: string): boolean => Number.isSafeInteger(Number(text)) && Number(text) > 0;
  const [unusable] = Object.entries(range).find(([, text]) => !isCount(text)) ?? [];
  if (unusable) return `${unusable} must be a whole number above 0.`;
  if (Number(range.From) >= Number(range.To)) return "From must be below To.";
  const points = Number(range.Points);
  return points < 2 || points > MOST_POINTS ? `A sweep has from 2 to ${MOST_POINTS} points.` : undefined;
}

function field(label: string, control: Child): Child {
  return h("label.field", {}, h("span", {}, label), control);
}

export function rangeFields(session: Session, tools: Tools): (sweep: Sweep) => Child {
  /** A range that cannot be swept stays as it was typed, so that its other end can be typed next. */
  let refused: { typed: Range; inUse: string } | undefined;

  return (sweep) => {
    const inUse = JSON.stringify([sweep.constant, sweep.values]);
    const typed = refused?.inUse === inUse ? refused.typed : undefined;
    const setRange = (range: Range): void => {
      refused = faultIn(range) ? { typed: range, inUse } : undefined;
      const values = refused
        ? sweep.values
        : tools.logSpaced(Number(range.From), Number(range.To), Number(range.Points));
      session.look({ sweep: { ...sweep, values } });
    };
    return [
      fields(session, tools, sweep, typed ?? rangeOf(sweep), setRange),
      typed && h("p.worse", { role: "alert" }, `${faultIn(typed)} The chart keeps its last range.`),
    ];
  };
}

function fields(session: Session, tools: Tools, sweep: Sweep, range: Range, setRange: (range: Range) => void): Child {
  const { run } = session;
  const update = (change: Partial<Sweep> | undefined): void => session.look({ sweep: { ...sweep, ...change } });
  const setConstant = (name: string): void => {
    const values = attempt(() => tools.suggestSweep(run.job, name))?.values;
    update(values && { constant: name, values });
  };
  return h(
    "div.fields",
    {},
    field(
      "Constant",
      h(
        "select",
        { "aria-label": "Constant", value: sweep.constant, onchange: withValue(setConstant) },
        run.outline.constants.map(({ name }) => h("option", { value: name }, name)),
      ),
    ),
    Object.entries(range).map(([key, value]) =>
      field(
        key,
        h("input.mono", {
          type: "number",
          min: 1,
          value,
          onchange: withValue((text) => setRange({ ...range, [key]: text })),
        }),
      ),
    ),
    field(
      "Plot",
      h(
        "select",
        {
          "aria-label": "Plot",
          value: sweep.metric,
          onchange: withValue((metric) => update({ metric: metric as Metric })),
        },
        Object.entries(METRICS).map(([value, { label }]) => h("option", { value }, label)),
      ),
    ),
  );
}

/** A chip to remove each curve, and a menu that adds one. The text's own hints always have a curve. */
export function curveFields(session: Session, sweep: Sweep, written: number | undefined, series: Series[]): Child {
  const { choices } = sweep;
  const update = (next: Sweep["choices"]): void => session.look({ sweep: { ...sweep, choices: next } });
  const add = (pair: string): void => {
    const [buffer = "", hint = ""] = pair.split("=");
    update([...choices, { hints: { [buffer]: hint }, set_aside_bytes: null }]);
  };
  const hints = session.engine
    .hints()
    .map((hint) => [hint.argument === "bytes" ? `${hint.name}(128)` : hint.name, hintLabel(session, hint)]);
  const groups = session.run.outline.buffers.map(({ name }) =>
    h(
      "optgroup",
      { label: name },
      [["default", "No hint"], ...hints].map(([hint, label]) =>
        h("option", { value: `${name}=${hint}` }, `${label} on ${name}`),
      ),
    ),
  );
  const chip = (choice: Sweep["choices"][number], index: number): Child => {
    const label = series[index]?.label ?? `Curve ${index + 1}`;
    return button(
      index === written ? `${label} (as written)` : `${label} ×`,
      () => update(choices.filter((other) => other !== choice)),
      {
        "aria-label": `Remove the curve ${label}`,
        disabled: index === written,
      },
    );
  };
  return h(
    "div.choices",
    {},
    choices.length < MOST_CURVES &&
      h(
        "select",
        { "aria-label": "Add a curve", value: "", onchange: withValue(add) },
        h("option", { value: "" }, "Add a curve…"),
        groups,
      ),
    choices.map(chip),
  );
}
