// Each buffer's hint controls. A control owns one slot of the buffer's hints, and keeps the others.

import type { HintInfo, HintKind, Outline, Slot } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { type Child, h, withValue } from "../ui/dom.ts";
import { bytes } from "../ui/format.ts";
import { bufferName, button, committedField } from "../ui/parts.ts";

type Buffer = Outline["buffers"][number];

const SUPPORT = { real: "", ignored: " (no effect)", what_if: " (what-if)" };
const PREFETCH_BYTES = [64, 128, 256];
const SET_ASIDE_STEPS = 8;

const nameOf = (hint: string): string => hint.replace(/\s*\(.*/s, "");

/** A hint as a menu shows it, with a word on what the device makes of it. */
export function hintLabel({ device }: Session, { name, label }: HintInfo): string {
  const operator = /^(ld|st)_/.test(name) ? ` (${name.replace("_", ".")})` : "";
  return label + operator + SUPPORT[device?.hints[name as HintKind] ?? "real"];
}

export function hintControls(session: Session): () => Child {
  const catalogue = session.engine.hints();
  const infoOf = (hint: string): HintInfo | undefined => catalogue.find(({ name }) => name === nameOf(hint));
  const inSlot = ({ hints }: Buffer, slot: Slot): string[] => hints.filter((hint) => infoOf(hint)?.slot === slot);
  let opened: string | undefined;

  const write = (buffer: Buffer, hints: string[]): void =>
    session.edit((source) => session.engine.setHints(source, buffer.name, hints.join(", ") || "default"));
  const replace = (buffer: Buffer, slot: Slot, hint: string): void =>
    write(buffer, [
      ...buffer.hints.filter((kept) => infoOf(kept)?.slot !== slot),
      ...(hint === "default" ? [] : [hint]),
    ]);

  const select = (buffer: Buffer, slot: Slot, label: string): Child => {
    const chosen = inSlot(buffer, slot);
    const value = (slot === "prefetch" ? chosen : chosen.map(nameOf)).join(" + ") || "default";
    const options = catalogue
      .filter((info) => info.slot === slot)
      .flatMap((info) =>
        slot === "prefetch"
          ? PREFETCH_BYTES.map((size) => [`${info.name}(${size})`, `${size} B: ${hintLabel(session, info)}`])
          : [[info.name, hintLabel(session, info)]],
      );
    options.unshift(["default", "Default"]);
    if (!options.some(([name]) => name === value)) options.push([value, value]);
    return h(
      "select",
      {
        "aria-label": `${label} for ${buffer.name}`,
        class: value !== "default" && "set",
        title: chosen.map((hint) => infoOf(hint)?.help).join(" ") || undefined,
        value,
        onchange: withValue((hint) => replace(buffer, slot, hint)),
      },
      options.map(([name, text]) => h("option", { value: name }, text)),
    );
  };

  const more = (buffer: Buffer): Child => {
    const policy = inSlot(buffer, "l2").find((hint) => infoOf(hint)?.argument);
    const field = (label: string, control: Child): Child => h("div.field", {}, h("span", {}, label), control);
    const shareName = policy && nameOf(policy) === "l2_persist" ? "Hit ratio" : "Fraction";
    return h(
      "div.more",
      {},
      field("Stores", select(buffer, "store", "Stores")),
      field("Prefetch", select(buffer, "prefetch", "Prefetch")),
      policy &&
        field(
          shareName,
          committedField(
            {
              type: "number",
              min: 0,
              max: 1,
              step: 0.05,
              "aria-label": `${shareName} for ${buffer.name}`,
              value: /\((.*)\)/.exec(policy)?.[1] ?? "1",
            },
            (share) => {
              if (share) replace(buffer, "l2", `${nameOf(policy)}(${Number(share)})`);
              else session.tell(`The ${shareName.toLowerCase()} keeps its value, as it takes a number from 0 to 1.`);
            },
          ),
        ),
      field(
        "All, as text",
        h("input.mono", {
          "aria-label": `All hints for ${buffer.name}`,
          placeholder: "ld_nc, l1_no_allocate",
          spellcheck: "false",
          value: buffer.hints.join(", "),
          onchange: withValue((list) => write(buffer, [list.trim()])),
        }),
      ),
    );
  };

  const row = (buffer: Buffer): Child => {
    const open = opened === buffer.name;
    const toggle = (): void => {
      opened = open ? undefined : buffer.name;
      session.changed();
    };
    const hidden = inSlot(buffer, "store").length + inSlot(buffer, "prefetch").length > 0;
    return h(
      "div.hint-row",
      {},
      h(
        "span.who",
        {},
        bufferName(buffer.name, session.colour(buffer.name)),
        buffer.bytes != null && h("span.muted", {}, bytes(buffer.bytes)),
      ),
      select(buffer, "l1", "L1"),
      select(buffer, "l2", "L2"),
      button("⋯", toggle, {
        class: hidden && "set",
        "aria-label": `More hints for ${buffer.name}`,
        "aria-expanded": open,
      }),
      open && more(buffer),
    );
  };

  return () => {
    const { buffers } = session.run.outline;
    if (buffers.length === 0) return undefined;
    const persists = buffers.some(({ hints }) => hints.some((hint) => /^l2_(persist|evict_last)/.test(hint)));
    return h(
      "div.hints",
      { role: "group", "aria-label": "Cache hints" },
      h(
        "div.hint-row.heads",
        { "aria-hidden": true },
        ["Buffer", "L1 hint", "L2 hint"].map((head) => h("span", {}, head)),
      ),
      buffers.map(row),
      persists && setAside(session),
    );
  };
}

/** Hints that keep lines in L2 can hold only what is set aside for them, so the two are chosen together. */
function setAside(session: Session): Child {
  const mostMiB = Math.floor((session.device?.max_set_aside_bytes ?? 0) / 2 ** 20);
  if (mostMiB === 0) return undefined;
  const written = session.run.outline.settings.findLast(({ name }) => name === "l2_set_aside")?.value;
  const sizes = Array.from({ length: SET_ASIDE_STEPS + 1 }, (_, step) =>
    Math.round((mostMiB * step) / SET_ASIDE_STEPS),
  );
  const values = new Set(["", written ?? "", ...sizes.map((size) => `${size} * MiB`)]);
  const onchange = withValue((value) =>
    session.edit((source) => session.engine.setSetting(source, "l2_set_aside", value || undefined)),
  );
  return h(
    "label.hint-row.setting",
    {},
    h("span.muted", {}, "L2 set-aside"),
    h(
      "select",
      { value: written ?? "", onchange },
      [...values].map((value) => h("option", { value }, value.replace(" * MiB", " MiB") || "Default")),
    ),
  );
}
