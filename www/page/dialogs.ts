// The gallery of examples, the list of drafts and the share link.

import type { Example } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { button, caption, prose } from "../ui/parts.ts";
import { examples } from "../views/question.ts";
import { type Draft, deleteDraft, listDrafts } from "./drafts.ts";
import type { Place } from "./location.ts";

const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function gallery(session: Session, close: () => void): Child {
  const all = examples(session.engine);
  const entry = ({ id, question, device, measured }: Example): Child =>
    h(
      "li",
      {},
      h(
        "a.entry",
        { href: `#example=${id}`, onclick: close },
        h("span", {}, prose(question)),
        h("small.muted", {}, device, measured && " · with points measured on silicon"),
      ),
    );
  return [...new Set(all.map(({ topic }) => topic))].map((topic) => [
    h("h3", {}, topic),
    h("ul.entries", {}, all.filter((example) => example.topic === topic).map(entry)),
  ]);
}

export function draftList(session: Session, place: Place, close: () => void): Child {
  const entry = (draft: Draft): Child => {
    const kernels = [...draft.source.matchAll(/(\w{1,60})\s*<<</g)].map((match) => match[1]);
    const title = [...new Set(kernels)].slice(0, 3).join(", ") || draft.source.trim().slice(0, 40) || "Empty";
    const current = draft.id === place.draft?.id;
    const detail = `${when.format(draft.savedAt)} · ${draft.source.split("\n").length} lines${current ? " · open now" : ""}`;
    const open = (): void => {
      close();
      place.openDraft(draft);
    };
    const remove = (): void => {
      if (confirm(`Delete the draft "${title}"?`)) deleteDraft(draft);
      session.changed();
    };
    return h(
      "li",
      {},
      button([h("span", {}, title), h("small.muted", {}, detail)], open, { class: "entry" }),
      !current && button("Delete", remove, { class: "quiet", "aria-label": `Delete ${title}` }),
    );
  };
  return [
    caption("Your edits are saved in this browser as you type. Opening a link or an example leaves them here."),
    h("ul.entries.drafts", {}, listDrafts().map(entry)),
  ];
}

export function shareBox(link: string, copied: boolean): Child {
  const onfocus = (event: Event): void => (event.target as HTMLInputElement).select();
  return [
    h("input.mono.share", { readonly: true, "aria-label": "Link", value: link, onfocus }),
    caption(
      copied ? "Copied. " : "",
      "The link holds the pattern, any device file, the baseline and the view. Nothing is sent to a server.",
    ),
  ];
}
