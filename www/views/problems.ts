// Errors, warnings and notes, each with its place and any one-click fix.

import type { Diagnostic, Edit } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { applyEdits } from "../state/text.ts";
import { type Child, h } from "../ui/dom.ts";
import { button, prose } from "../ui/parts.ts";

const MOST_SHOWN = 20;

/** A kernel in one vendor's language cannot run on the other's device, so an example that can is offered. */
function exampleOffer(session: Session): Child {
  const { device, outline, phase } = session.run;
  if (phase !== "failed" || !device || !outline.dialect || outline.dialect === device.dialect) return undefined;
  const dialects = new Map(session.engine.devices().map(({ id, dialect }) => [id, dialect]));
  const example = session.engine.examples().find((other) => dialects.get(other.device) === device.dialect);
  if (!example) return undefined;
  const edits = dialects.has(device.id) ? session.engine.setDevice(example.source, device.id) : [];
  const open = (): void =>
    session.open({ deviceFile: session.doc.now.deviceFile, source: applyEdits(example.source, edits) });
  return h("li.problem", {}, button(`Open an example for ${device.name}`, open, { class: "primary" }));
}

export function problems(session: Session, reveal: ((diagnostic: Diagnostic) => void) | undefined): Child {
  const { diagnostics } = session.run;
  /** New lines may go far from the fault, and may hold guesses, so the reader is led to their end. */
  const apply = (diagnostic: Diagnostic, edits: Edit[]): void => {
    const after = session.source.length - Math.max(...edits.map(({ span }) => span.end));
    session.edit(() => edits);
    const end = session.source.length - after;
    if (edits.some(({ text }) => text.includes("\n")))
      reveal?.({ ...diagnostic, file: null, span: { start: end, end } });
  };
  const item = (diagnostic: Diagnostic): Child => {
    const { severity, message, help, fix, span, file, line, column } = diagnostic;
    const place = `${file ? `${file}, line` : "Line"} ${line}, column ${column}`;
    return h(
      `li.problem.${severity}`,
      {},
      h(
        "div",
        { role: severity === "error" ? "alert" : undefined },
        span && [reveal ? button(place, () => reveal(diagnostic), { class: "in-text" }) : h("b", {}, place), ": "],
        prose(message),
        help && h("div.help", {}, prose(help)),
      ),
      fix && button(prose(fix.title), () => apply(diagnostic, fix.edits), { class: "primary" }),
    );
  };
  return (
    diagnostics.length > 0 &&
    h(
      "ul.problems",
      { "aria-label": "Problems and notes" },
      diagnostics.slice(0, MOST_SHOWN).map(item),
      exampleOffer(session),
    )
  );
}

export function notice(session: Session): Child {
  return (
    session.notice &&
    h(
      "div.notice",
      { role: "alert" },
      h("span", {}, prose(session.notice)),
      button("Dismiss", () => session.tell(undefined)),
    )
  );
}
