// Ties the page to its address and to the reader's drafts.
//
// The address names what was opened: a link, an example or nothing. The first edit makes a draft of it and
// clears the address, so a reload finds the edit. Opening something never writes to a draft.

import { decodeLink, isLink } from "../state/link.ts";
import { diagnosticsOf, samePattern } from "../state/run.ts";
import type { Session, Snapshot } from "../state/session.ts";
import { examples, findExample } from "../views/question.ts";
import { type Draft, listDrafts, saveDraft } from "./drafts.ts";

const UNSAVED = "This browser is not saving your draft, as its storage is full or turned off. Use Share to keep it.";

export class Place {
  /** The example that the text began as. */
  example: string | undefined;
  draft: Draft | undefined;
  readonly #session: Session;
  #following = false;
  /** The example's question is shown while the text still has its buffers. */
  #landmarks: string[] = [];

  constructor(session: Session) {
    this.#session = session;
    addEventListener("popstate", () => void this.follow());
  }

  /** Opens what the address names. If that fails, it opens the reader's own work and says why. */
  async follow(): Promise<void> {
    const fragment = location.hash.slice(1);
    try {
      if (fragment.startsWith("example=")) this.#openExample(fragment.slice("example=".length));
      else if (isLink(fragment)) this.#open(await decodeLink(fragment));
      else if (fragment) throw new Error("This link holds no pattern. It may be cut short or damaged.");
      else this.#openOwn();
    } catch (error) {
      // What is on show already may be the only copy of it.
      if (!this.#session.source) this.#openOwn();
      this.#session.tell(diagnosticsOf(error)[0]?.message);
    }
  }

  openDraft(draft: Draft): void {
    history.pushState({ draft: draft.id }, "", location.pathname + location.search);
    void this.follow();
  }

  /** Saves the text. A pattern opened from within the page, as by New, starts a draft of its own. */
  edited(opened: boolean): void {
    if (opened) this.draft = this.example = undefined;
    if (this.#following) return;
    const { pattern } = this.#session.run;
    if (!this.#landmarks.every((name) => pattern.source.includes(name))) this.example = undefined;
    const last = this.draft;
    try {
      this.draft = (!last && listDrafts().find((other) => samePattern(other, pattern))) || saveDraft(pattern, last);
    } catch {
      this.#session.tell(UNSAVED);
      return;
    }
    if (this.draft.id === last?.id && !location.hash) return;
    // A new entry in the history lets Back return to the link or the example.
    history[last ? "replaceState" : "pushState"]({ draft: this.draft.id }, "", location.pathname + location.search);
  }

  /** This tab's draft, or else the newest, or else the first example. */
  #openOwn(): void {
    const drafts = listDrafts();
    const draft = drafts.find(({ id }) => id === history.state?.draft) ?? drafts[0];
    if (draft) this.#open(draft);
    else this.#openExample(examples(this.#session.engine)[0]?.id ?? "");
    this.draft = draft;
    if (draft) history.replaceState({ draft: draft.id }, "");
  }

  #openExample(id: string): void {
    this.#open({ source: findExample(this.#session.engine, id).source });
    this.example = id;
    this.#landmarks = this.#session.run.outline.buffers.map(({ name }) => `${name}[`);
  }

  #open(snapshot: Snapshot): void {
    this.#following = true;
    this.#session.open(snapshot);
    this.#following = false;
  }
}
