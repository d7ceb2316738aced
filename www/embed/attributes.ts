// Reads the attributes that shape an embed, and words what is wrong with them.

import { PANELS, type PanelId } from "../views/panels.ts";

const DEEP_PANELS = Object.keys(PANELS) as PanelId[];
const ALL_PANELS = [
  "question",
  "code",
  "device",
  "hints",
  "sliders",
  "answer",
  "memory",
  "hits",
  "latency",
  ...DEEP_PANELS,
];
const DEFAULT_PANELS = ["code", "hints", "answer", "hits"];
const THEMES = ["light", "dark", "auto"];

export function words(host: Element, attribute: string): string[] {
  return host.getAttribute(attribute)?.match(/[^\s,]+/g) ?? [];
}

export function panelsOf(host: Element): Set<string> {
  const named = words(host, "panels").filter((word) => ALL_PANELS.includes(word));
  return new Set(named.length > 0 ? named : DEFAULT_PANELS);
}

/** The panels that a snapshot cannot fill, in the order in which they are shown. */
export function deepPanelsOf(host: Element): PanelId[] {
  const wanted = panelsOf(host);
  return DEEP_PANELS.filter((id) => wanted.has(id));
}

/** `constants` is absent when the names of the author's constants are not known. */
export function attributeFaults(host: Element, constants: string[] | undefined): string[] {
  const choices = Object.entries({ panels: ALL_PANELS, theme: THEMES, sliders: constants });
  return choices.flatMap(([attribute, known]) => {
    const unknown = words(host, attribute).filter((word) => known && !known.includes(word));
    if (unknown.length === 0) return [];
    const remedy = known?.length ? `Choose from ${quoted(known)}.` : "The pattern has no constants.";
    return `Unknown in the \`${attribute}\` attribute: ${quoted(unknown)}. ${remedy}`;
  });
}

function quoted(names: string[]): string {
  return names.map((name) => `\`${name}\``).join(", ");
}
