// What the compiler did to the accesses of a line, in words.

import type { Change, Rewrite } from "../engine/index.ts";
import { snippetOf } from "../state/files.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";

/** The margin's word, and the end of a sentence about the access. The most telling come first. */
const WORDS: Record<Change, [string, string]> = {
  hoisted: ["hoisted", "is loaded once, before its loop"],
  merged: ["merged", "is merged with another access, or with another trip of its own"],
  forwarded: ["forwarded", "takes its value from an earlier store"],
  kept_in_register: ["in a register", "is stored once, after its loop"],
  dropped: ["dropped", "is dropped where nothing needs it"],
  widened: ["widened", "is widened to do its neighbours' work too"],
  narrowed: ["narrowed", "leaves out the fields that are not used"],
  sunk: ["sunk", "is loaded only where its value is used"],
};
const MOST_EXPLAINED = 4;

export function rewriteRow({ run: { pattern } }: Session, rewrites: Rewrite[]): Child {
  const changes = (Object.keys(WORDS) as Change[]).filter((change) => rewrites.some((one) => one.change === change));
  const explain = (one: Rewrite): string =>
    `${snippetOf(one, pattern.source, pattern.files).slice(0, 60)} ${WORDS[one.change][1]}.`;
  const sentences = rewrites.slice(0, MOST_EXPLAINED).map(explain);
  const tip = `As compiled, ${sentences.join(" ")} To count each access as it stands, write: set accesses = as_written;`;
  return h("div.rewrite", { "data-tip": tip }, changes.map((change) => WORDS[change][0]).join(", "));
}
