// Undo and redo for the whole document, from keys and from buttons.

import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { button } from "../ui/parts.ts";

/** Fields whose text has been typed in and not yet committed. They keep their own undo. */
const uncommitted = new WeakSet<EventTarget>();

function commandOf(event: KeyboardEvent): "undo" | "redo" | undefined {
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return undefined;
  // A layout without Latin letters goes by the key's place.
  const letter = (/^[\x20-\x7e]$/.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
  if (letter === "z") return event.shiftKey ? "redo" : "undo";
  return letter === "y" && event.ctrlKey ? "redo" : undefined;
}

/** Answers the usual keys wherever the focus is within `area`. */
export function listenForUndo(session: Session, area: ShadowRoot | Document): void {
  area.addEventListener("input", ({ target }) => {
    if (target instanceof HTMLInputElement) uncommitted.add(target);
  });
  for (const type of ["change", "focusout"])
    area.addEventListener(type, ({ target }) => target && uncommitted.delete(target));
  area.addEventListener("keydown", (event) => {
    const target = event.target as Element;
    const command = commandOf(event as KeyboardEvent);
    if (!command || uncommitted.has(target) || target.closest("dialog[open]")) return;
    event.preventDefault();
    session[command]();
  });
}

export function undoButtons(session: Session): Child {
  const { past, future } = session.doc;
  const arrow = (label: string, path: string, act: () => void, possible: boolean): Child =>
    button(h("svg", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: path })), act, {
      class: "quiet icon",
      title: label,
      "aria-label": label,
      disabled: !possible,
    });
  return h(
    "span.undo",
    {},
    arrow("Undo", "M6 2 2 6l4 4M2 6h8a4 4 0 0 1 0 8H8", () => session.undo(), past.length > 0),
    arrow("Redo", "m10 2 4 4-4 4M14 6H6a4 4 0 0 0 0 8h2", () => session.redo(), future.length > 0),
  );
}
