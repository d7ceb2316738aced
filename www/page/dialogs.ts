// The gallery of examples and the list of drafts.

import type { Example } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { button, caption, prose } from "../ui/parts.ts";
import { examples } from "../views/question.ts";
import type { Draft } from "./drafts.ts";
import type { Place } from "./location.ts";

const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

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

const MOST_NAMES = 3;
const MOST_LINES = 2;

function titleOf({ doc: { now } }: Draft): string {
  const kernels = [...now.source.matchAll(/\b(\w{1,60})\s*(?:<[^<>\n]{0,60}>\s*)?<<</g)].map((match) => match[1]);
  return [...new Set(kernels)].slice(0, MOST_NAMES).join(", ") || now.source.trim().slice(0, 40) || "Empty";
}

/** The lines that set a draft apart from its namesakes, the rarest first. */
function ownLines(lines: Set<string>, namesakes: Set<string>[]): string[] {
  const counted = [...lines].map((line) => ({ line, count: namesakes.filter((other) => other.has(line)).length }));
  const own = counted.filter(({ line, count }) => line && count < namesakes.length);
  return own.sort((a, b) => a.count - b.count).map(({ line }) => line);
}

function detailsOf({ savedAt, doc: { now } }: Draft): string[] {
  return [
    when.format(savedAt),
    `${now.source.split("\n").length} lines`,
    ...(now.files ?? []).slice(0, MOST_NAMES).map(({ name }) => name),
    ...(now.deviceFile === undefined ? [] : ["device file"]),
    ...(now.baseline || now.profile ? ["baseline"] : []),
  ];
}

export function draftList(session: Session, place: Place, close: () => void): () => Child {
  const described = (draft: Draft) => ({
    draft,
    title: titleOf(draft),
    lines: new Set(draft.doc.now.source.split("\n").map((line) => line.trim())),
  });
  let all = place.drafts.list().map(described);

  const entry = ({ draft, title, lines }: ReturnType<typeof described>): Child => {
    const namesakes = all.filter((other) => other.title === title).map((other) => other.lines);
    const current = draft.id === place.draft?.id;
    const open = (): void => {
      close();
      void place.openDraft(draft);
    };
    const remove = (): void => {
      if (!confirm(`Delete the draft "${title}"?`)) return;
      void place.drafts.delete(draft);
      all = all.filter((other) => other.draft !== draft);
      session.changed();
    };
    const label = [
      h("span", {}, title),
      ownLines(lines, namesakes)
        .slice(0, MOST_LINES)
        .map((line) => h("code", {}, line.slice(0, 200))),
      h("small.muted", {}, detailsOf(draft).join(" · "), current && " · open now"),
    ];
    return h(
      "li",
      {},
      button(label, open, { class: "entry" }),
      !current && button("Delete", remove, { class: "quiet", "aria-label": `Delete ${title}` }),
    );
  };
  return () => [
    caption("Your edits are saved in this browser as you type. Opening a link or an example leaves them here."),
    h("ul.entries.drafts", {}, all.map(entry)),
  ];
}
