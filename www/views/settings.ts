// Menus for the `set` lines that go with hints. The first choice of each is what the pattern does without the line.

import type { Session } from "../state/session.ts";
import { type Child, h, withValue } from "../ui/dom.ts";
import { tip } from "../ui/tooltip.ts";

const SET_ASIDE_STEPS = 8;
const STARTS = { cold: "Cold start", dirty: "Dirty start", steady: "Steady state" };
const START_HELP =
  "What the caches hold when timing begins. Cold: nothing. Dirty: a 256 MiB fill, as in Triton's do_bench. " +
  "Steady: what three earlier passes left.";

/** `choices` maps each value, as it is written, to its label. */
function settingMenu(session: Session, name: string, choices: Record<string, string>, props = {}): Child {
  const [unset] = Object.keys(choices);
  const value = session.run.outline.settings.findLast((setting) => setting.name === name)?.value ?? unset;
  const onchange = withValue((chosen) =>
    session.edit((source, headers) =>
      session.engine.setSetting(source, name, chosen === unset ? undefined : chosen, headers),
    ),
  );
  const options = new Map(Object.entries(choices));
  if (!options.has(value)) options.set(value, value.replace(" * MiB", " MiB"));
  return h(
    "select",
    { value, onchange, ...props },
    [...options].map(([option, label]) => h("option", { value: option }, label)),
  );
}

function settingRow(label: string, menu: Child): Child {
  return h("label.hint-row.setting", {}, h("span.muted", {}, label), menu);
}

/** Hints that keep lines in L2 can hold only what is set aside for them, so the two are chosen together. */
export function setAside(session: Session): Child {
  const mostMiB = Math.floor((session.device?.max_set_aside_bytes ?? 0) / 2 ** 20);
  if (mostMiB === 0) return undefined;
  const sizes = Array.from({ length: SET_ASIDE_STEPS + 1 }, (_, step) =>
    Math.round((mostMiB * step) / SET_ASIDE_STEPS),
  );
  const choices = Object.fromEntries(sizes.map((size) => [`${size} * MiB`, `${size} MiB`]));
  return settingRow("L2 set-aside", settingMenu(session, "l2_set_aside", { "": "Default", ...choices }));
}

export function ownHintsSwitch(session: Session): Child {
  return settingRow("The kernel's own hints", settingMenu(session, "own_hints", { keep: "Keep", ignore: "Ignore" }));
}

export function startMenu(session: Session): Child {
  const props = { class: "quiet start", "aria-label": "Caches at the start", ...tip({ meaning: START_HELP }) };
  return settingMenu(session, "start", STARTS, props);
}
