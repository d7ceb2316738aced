// Small pieces that many views share.

import type { Diagnostic } from "../engine/index.ts";
import { type Child, h } from "./dom.ts";

export function bufferName(name: string, colour: string): Child {
  return h("span.buffer", { style: { "--colour": colour } }, name);
}

/** A titled chart or table. `tools` go beside the title. */
export function card(kind: string, title: string, tools: Child, ...body: Child[]): Child {
  return h(
    `div.card.${kind}`,
    { key: kind, role: "group", "aria-label": title },
    h("div.card-head", {}, h("b.title", {}, title), tools),
    body,
  );
}

export function caption(...text: Child[]): Child {
  return h("p.caption", {}, text);
}

export function button(label: Child, onclick: (event: Event) => unknown, props: Record<string, unknown> = {}): Child {
  return h("button", { type: "button", onclick, ...props }, label);
}

/** A field that falls back to the value in use, unless `commit` changes that. */
export function committedField(
  props: { value: string } & Record<string, unknown>,
  commit: (text: string) => void,
): Child {
  const onchange = (event: Event): void => {
    const field = event.target as HTMLInputElement;
    const text = field.value.trim();
    field.value = props.value;
    commit(text);
  };
  return h("input", { ...props, onchange });
}

/** A button that opens the browser's file dialog. `limits` are the attributes of its hidden input. */
export function filePicker(label: string, take: (files: File[]) => unknown, limits = {}, props = {}): Child {
  const open = ({ currentTarget }: Event): void => ((currentTarget as Element).nextSibling as HTMLElement).click();
  const onchange = (event: Event): void => {
    const input = event.target as HTMLInputElement;
    take([...(input.files ?? [])]);
    input.value = "";
  };
  return [
    button(label, open, { class: "quiet", ...props }),
    h("input", { type: "file", hidden: true, onchange, ...limits }),
  ];
}

export function table(head: Child[], rows: Child[][], kind = "list"): Child {
  const row = ([name, ...cells]: Child[]): Child =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      cells.map((cell) => h("td", {}, cell)),
    );
  const heads = head.map((title) => h("th", { scope: "col" }, title));
  return h(`table.${kind}`, {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, rows.map(row)));
}

/** Lets wide content scroll sideways, also from the keyboard. */
export function scroller(label: string, content: Child): Child {
  return h("div.scroller", { tabindex: 0, role: "group", "aria-label": label }, content);
}

/** A bar that fills `share` of its track, over a thin one for the baseline. */
export function bar(share: number, colour: string, baseline?: number): Child {
  return h(
    "span.bar",
    { style: { "--colour": colour } },
    h("i", { style: { "--share": share } }),
    baseline !== undefined && h("i.ghost", { style: { "--share": baseline } }),
  );
}

/** In a message, what stands between backticks is code. */
export function prose(text: string): Child {
  return text.split(/`([^`]*)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

export function failure(diagnostics: Diagnostic[]): Child {
  return diagnostics
    .slice(0, 1)
    .map(({ message, help }) => h("p.empty", {}, prose(message), help && [". ", prose(help)]));
}
