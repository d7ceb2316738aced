// Ties the page's document to its address and to the reader's drafts.
//
// Each entry in the tab's history names one document: a link, an example, a fresh start or a draft. The first change
// to any other makes a new draft of it, so a reload finds the change. Opening something never writes to a draft.

import { type Doc, newDoc, type Revision } from "../state/document.ts";
import { decodeLink, isLink } from "../state/link.ts";
import { diagnosticsOf } from "../state/run.ts";
import type { Session, View } from "../state/session.ts";
import { examples, findExample, patternOfExample } from "../views/question.ts";
import type { Draft, Drafts } from "./drafts.ts";

const UNSAVED = "This browser is not saving your draft, as its storage is full or turned off. Use Share to keep it.";

/** What an entry without a fragment names. */
interface Entry {
  draft?: string;
  fresh?: Revision;
}

interface Found {
  doc: Doc;
  view?: View | undefined;
  draft?: Draft;
  example?: string;
  caveat?: string | undefined;
}

export type Tab = Pick<Window, "history" | "location">;

function caveatOn(linked: string | undefined, ours: string): string | undefined {
  if (linked === ours) return undefined;
  const made = linked
    ? "was made with another version of the model"
    : "does not say which version of the model made it";
  return `This link ${made}, so its figures may have moved.`;
}

export class Place {
  readonly drafts: Drafts;
  /** The example that the text began as. */
  example: string | undefined;
  draft: Draft | undefined;
  /** A word on the link that was opened, until the first change. */
  caveat: string | undefined;
  readonly #session: Session;
  readonly #tab: Tab;
  /** Set while the address names a document that is still being read. */
  #arriving: symbol | undefined;
  /** Set while the session is being handed what the address names. */
  #handingOver = false;
  /** The example's question is shown while the text still has its buffers. */
  #landmarks: string[] = [];

  constructor(session: Session, drafts: Drafts, tab: Tab) {
    this.#session = session;
    this.drafts = drafts;
    this.#tab = tab;
  }

  /** Opens what the address names. If that fails, it opens the reader's own work and says why. */
  async follow(): Promise<void> {
    const visit = Symbol();
    this.#arriving = visit;
    let fault: string | undefined;
    const found = await this.#find().catch((error) => {
      fault = diagnosticsOf(error)[0]?.message;
      return this.draft || this.#session.source ? undefined : this.#findOwn();
    });
    if (this.#arriving !== visit) return;
    this.#arriving = undefined;
    if (found) this.#open(found);
    if (fault) this.#session.tell(fault);
  }

  openDraft(draft: Draft): Promise<void> {
    this.#enter("pushState", { draft: draft.id });
    return this.follow();
  }

  /** See `Listener.edited`. */
  edited(opened: boolean): void {
    this.caveat = undefined;
    if (!opened) this.#save();
    else if (!this.#handingOver) {
      // A fresh start overtakes whatever is still being read.
      this.draft = this.example = this.#arriving = undefined;
      this.#enter("pushState", { fresh: this.#session.doc.now });
    }
  }

  #save(): void {
    const { doc, source } = this.#session;
    if (!this.#landmarks.every((name) => source.includes(name))) this.example = undefined;
    const { draft, saved } = this.drafts.save(doc, this.draft);
    this.draft = draft;
    saved.then(
      () => this.#session.changed(),
      () => this.#session.tell(UNSAVED),
    );
    if (this.#arriving) return;
    // A new entry lets Back return to the link or the example.
    if (this.#tab.location.hash) this.#enter("pushState", { draft: draft.id });
    else if (this.#entry.draft !== draft.id) this.#enter("replaceState", { draft: draft.id });
  }

  get #entry(): Entry {
    return this.#tab.history.state ?? {};
  }

  #enter(how: "pushState" | "replaceState", entry: Entry): void {
    const { history, location } = this.#tab;
    history[how](entry, "", location.pathname + location.search);
  }

  async #find(): Promise<Found> {
    const fragment = this.#tab.location.hash.slice(1);
    if (!fragment) return this.#findOwn();
    if (fragment.startsWith("example=")) return this.#findExample(fragment.slice("example=".length));
    if (!isLink(fragment)) throw new Error("This link holds no pattern. It may be cut short or damaged.");
    const { view, model, ...revision } = await decodeLink(fragment);
    return { doc: newDoc(revision), view, caveat: caveatOn(model, this.#session.engine.model()) };
  }

  /** This entry's document, or else the newest draft, or else the first example. */
  async #findOwn(): Promise<Found> {
    const entry = this.#entry;
    if (entry.fresh) return { doc: newDoc(entry.fresh) };
    const drafts = this.drafts.list();
    const draft = drafts.find(({ id }) => id === entry.draft) ?? drafts[0];
    if (!draft) return this.#findExample(examples(this.#session.engine)[0]?.id ?? "");
    await this.drafts.load(draft);
    return { doc: draft.doc, draft };
  }

  #findExample(id: string): Found {
    return { doc: newDoc(patternOfExample(findExample(this.#session.engine, id))), example: id };
  }

  #open({ doc, view, draft, example, caveat }: Found): void {
    this.#handingOver = true;
    this.#session.openDoc(doc, view);
    this.#handingOver = false;
    this.draft = draft;
    this.example = example;
    this.caveat = caveat;
    this.#landmarks = this.#session.run.outline.buffers.map(({ name }) => `${name}[`);
    if (draft) this.#tab.history.replaceState({ draft: draft.id }, "");
  }
}
