// The bar across the top of the page, and the dialog that its buttons open.

import { attempt } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { type Child, h, withValue } from "../ui/dom.ts";
import { button } from "../ui/parts.ts";
import { draftList, gallery } from "./dialogs.ts";
import type { Place } from "./location.ts";
import { manualLink } from "./manual.ts";
import { share } from "./share.ts";

const THEME_KEY = "warmline.theme";
const THEMES = { auto: "Auto", light: "Light", dark: "Dark" };

export function header(session: Session, root: ShadowRoot, place: Place, startNew: () => void): () => Child {
  const manual = manualLink(() => session.changed());
  let dialog: { title: string; body: () => Child } | undefined;
  const close = (): void => root.querySelector("dialog")?.close();
  const show = (title: string, body: () => Child): void => {
    dialog = { title, body };
    session.changed();
    queueMicrotask(() => root.querySelector("dialog")?.showModal());
  };
  const onclose = (): void => {
    if (!root.querySelector("dialog")?.open) dialog = undefined;
    session.changed();
  };
  const onclick = (event: Event): unknown => event.target === event.currentTarget && close();

  const setTheme = (theme: string): void => {
    root.host.setAttribute("theme", theme);
    attempt(() => localStorage.setItem(THEME_KEY, theme));
  };
  const stored = attempt(() => localStorage.getItem(THEME_KEY));
  if (stored) root.host.setAttribute("theme", stored);

  return () => [
    h(
      "header",
      {},
      h("h1", {}, h("span.logo", { "aria-hidden": true }, h("i"), h("i"), h("i"), h("i")), "warmline"),
      h("span.tagline", {}, "What a cache hint does to your kernel, without a GPU"),
      h(
        "nav",
        { "aria-label": "Playground" },
        button("Examples", () => show("Examples, by question", () => gallery(session, close)), { class: "quiet" }),
        button("New", startNew, { class: "quiet" }),
        button("Drafts", () => show("Drafts", draftList(session, place, close)), { class: "quiet" }),
        manual(),
        h(
          "select.quiet",
          { "aria-label": "Theme", value: root.host.getAttribute("theme") ?? "auto", onchange: withValue(setTheme) },
          Object.entries(THEMES).map(([value, label]) => h("option", { value }, label)),
        ),
        button("Share", () => share(session, (box) => show("Share", box))),
      ),
    ),
    h(
      "dialog",
      { "aria-label": dialog?.title, onclose, onclick },
      dialog &&
        h("div.sheet", {}, h("div.card-head", {}, h("h2", {}, dialog.title), button("Close", close)), dialog.body()),
    ),
  ];
}
