// Each buffer's hint controls. A control owns one slot of the buffer's hints, and keeps the others.

import type { HintInfo, HintKind, Outline, OwnHint, Slot } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { type Child, h, withValue } from "../ui/dom.ts";
import { bytes } from "../ui/format.ts";
import { bufferName, button, committedField } from "../ui/parts.ts";
import { ownHintsSwitch, setAside } from "./settings.ts";

type Buffer = Outline["buffers"][number];

const SUPPORT = { real: "", ignored: " (no effect)", what_if: " (what-if)" };
const PREFETCH_BYTES = [64, 128, 256];

const nameOf = (hint: string): string => hint.replace(/\s*\(.*/s, "");

const argumentsOf = (hint: string): string[] => /\((.*)\)/.exec(hint)?.[1].split(/,\s*/) ?? [];

/** A hint as a menu shows it, with a word on what the device makes of it. */
export function hintLabel({ device }: Session, { name, label }: HintInfo): string {
  const operator = /^(ld|st)_/.test(name) ? ` (${name.replace("_", ".")})` : "";
  return label + operator + SUPPORT[device?.hints[name as HintKind] ?? "real"];
}

export function hintControls(session: Session): () => Child {
  const catalogue = session.engine.hints();
  const infoOf = (hint: string): HintInfo | undefined => catalogue.find(({ name }) => name === nameOf(hint));
  const inSlot = ({ hints }: Buffer, slot: Slot): string[] => hints.filter((hint) => infoOf(hint)?.slot === slot);
  const ownHints = (): OwnHint[] => session.shown?.report?.own_hints ?? [];
  /** The labels of the hints that the kernel itself gives the buffer, and that are in force. */
  const inKernel = ({ name }: Buffer, slot: Slot): string[] =>
    ownHints()
      .filter((own) => own.buffer === name && own.slot === slot && !own.ignored)
      .map(({ hint }) => infoOf(hint)?.label ?? hint);
  let opened: string | undefined;

  const write = (buffer: Buffer, hints: string[]): void =>
    session.edit((source, headers) =>
      session.engine.setHints(source, buffer.name, hints.join(", ") || "default", headers),
    );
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
    const own = [...new Set(inKernel(buffer, slot))].join(" + ");
    options.unshift(["default", own ? `Kernel: ${own}` : "Default"]);
    if (!options.some(([name]) => name === value)) options.push([value, value]);
    return h(
      "select",
      {
        "aria-label": `${label} for ${buffer.name}`,
        class: value !== "default" ? "set" : own && "own",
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
              value: argumentsOf(policy)[0] ?? "1",
            },
            (share) => {
              const all = [Number(share), ...argumentsOf(policy).slice(1)];
              if (share) replace(buffer, "l2", `${nameOf(policy)}(${all.join(", ")})`);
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
    const hidden = (of: typeof inSlot): boolean => of(buffer, "store").length + of(buffer, "prefetch").length > 0;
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
        class: hidden(inSlot) ? "set" : hidden(inKernel) && "own",
        "aria-label": `More hints for ${buffer.name}`,
        "aria-expanded": open,
      }),
      open && more(buffer),
    );
  };

  return () => {
    const { buffers, settings } = session.run.outline;
    if (buffers.length === 0) return undefined;
    const inUse = [
      ...buffers.flatMap(({ hints }) => hints),
      ...ownHints().flatMap((own) => (own.ignored ? [] : own.hint)),
    ];
    const isSet = (setting: string): boolean => settings.some(({ name }) => name === setting);
    const persists = inUse.some((hint) => /^l2_(persist|evict_last)/.test(hint));
    return h(
      "div.hints",
      { role: "group", "aria-label": "Cache hints" },
      h(
        "div.hint-row.heads",
        { "aria-hidden": true },
        ["Buffer", "L1 hint", "L2 hint"].map((head) => h("span", {}, head)),
      ),
      buffers.map(row),
      (ownHints().length > 0 || isSet("own_hints")) && ownHintsSwitch(session),
      (persists || isSet("l2_set_aside")) && setAside(session),
    );
  };
}
