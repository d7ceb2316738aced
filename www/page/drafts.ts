// The reader's documents (docs/links.md). Only the reader ever deletes one.
//
// A draft's text and history go to local storage, which takes them at once, before the tab can close. Its files would
// not fit there, and go to a store of their own.

import { type Doc, nearest, type Step } from "../state/document.ts";
import { type Attachment, uniqueId } from "../state/files.ts";
import { attempt } from "../state/run.ts";

const PREFIX = "warmline.draft.";
const VERSION = 2;
/** Of undo steps, and again of redo steps. All drafts share about five million. */
const HISTORY_CHARACTERS = 50_000;

export interface Draft {
  id: string;
  savedAt: number;
  doc: Doc;
  /** The entry that this tab last read or wrote, by which it knows that another tab has been there. */
  entry: string | undefined;
}

export interface Stores {
  /** Throws where the browser denies storage. */
  local(): Storage;
  files: {
    getMany(keys: string[]): Promise<Attachment["contents"][]>;
    setMany(entries: [string, Attachment["contents"]][]): Promise<void>;
    delMany(keys: string[]): Promise<void>;
  };
}

export class Drafts {
  readonly #stores: Stores;
  /** Drafts that storage has refused, or is yet to take whole. They last as long as the tab. */
  readonly #unsaved = new Map<string, Draft>();

  constructor(stores: Stores) {
    this.#stores = stores;
  }

  get allSaved(): boolean {
    return this.#unsaved.size === 0;
  }

  /** Newest first. Their files lack contents until they are loaded. */
  list(): Draft[] {
    const keys = attempt(() => Object.keys(this.#stores.local())) ?? [];
    const stored = keys.filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
    const ids = [...new Set([...stored, ...this.#unsaved.keys()])];
    return ids.flatMap((id) => this.#unsaved.get(id) ?? this.#read(id) ?? []).sort((a, b) => b.savedAt - a.savedAt);
  }

  /** Fills in the files of a listed draft. One that is gone stays without contents, for the reader to supply. */
  async load(draft: Draft): Promise<void> {
    const files = filesOf(draft.doc).filter(({ contents }) => contents === undefined);
    if (files.length === 0) return;
    const found = await this.#stores.files.getMany(files.map((file) => keyOf(draft, file))).catch(() => []);
    for (const [index, file] of files.entries()) file.contents = found[index];
  }

  /**
   * Saves over `last`, unless there is none or another tab has changed it since: then it starts a new draft.
   * `saved` rejects where storage is denied or full.
   */
  save(doc: Doc, last: Draft | undefined): { draft: Draft; saved: Promise<void> } {
    const ours = last && this.#entry(last.id) === last.entry ? last : undefined;
    const draft = { id: ours?.id ?? uniqueId(), savedAt: Date.now(), doc, entry: ours?.entry };
    // After a write that failed or is under way, no file can be taken to be there.
    const stored = ours && !this.#unsaved.has(ours.id) ? filesOf(ours.doc) : [];
    if (last) this.#unsaved.delete(last.id);
    this.#unsaved.set(draft.id, draft);
    return { draft, saved: this.#write(draft, stored, ours ? filesOf(ours.doc) : []) };
  }

  async delete(draft: Draft): Promise<void> {
    this.#unsaved.delete(draft.id);
    attempt(() => this.#stores.local().removeItem(PREFIX + draft.id));
    await this.#deleteFiles(draft, filesOf(draft.doc));
  }

  async #write(draft: Draft, stored: Attachment[], before: Attachment[]): Promise<void> {
    try {
      this.#writeEntry(draft, draft.doc);
    } catch {
      // The text matters more than its history.
      this.#writeEntry(draft, { ...draft.doc, past: [], future: [] });
    }
    const files = filesOf(draft.doc);
    const added = files.filter((file) => !stored.includes(file));
    if (added.length > 0) await this.#stores.files.setMany(added.map((file) => [keyOf(draft, file), file.contents]));
    if (this.#unsaved.get(draft.id) === draft) this.#unsaved.delete(draft.id);
    const dropped = before.filter((file) => !files.includes(file));
    await this.#deleteFiles(draft, dropped);
  }

  #writeEntry(draft: Draft, { now, past, future }: Doc): void {
    const kept = (steps: Step[]): Step[] => nearest(steps, HISTORY_CHARACTERS, (step) => toJson(step).length);
    const entry = toJson({ version: VERSION, ...now, past: kept(past), future: kept(future), savedAt: draft.savedAt });
    this.#stores.local().setItem(PREFIX + draft.id, entry);
    draft.entry = entry;
  }

  async #deleteFiles(draft: Draft, files: Attachment[]): Promise<void> {
    if (files.length > 0) await this.#stores.files.delMany(files.map((file) => keyOf(draft, file)));
  }

  #entry(id: string): string | undefined {
    return attempt(() => this.#stores.local().getItem(PREFIX + id)) ?? undefined;
  }

  #read(id: string): Draft | undefined {
    const entry = this.#entry(id);
    const { version, savedAt, past = [], future = [], ...now } = attempt(() => fromJson(entry ?? "")) ?? {};
    const readable = version >= 1 && version <= VERSION && typeof now.source === "string";
    return readable ? { id, savedAt, doc: { now, past, future }, entry } : undefined;
  }
}

function keyOf(draft: Draft, file: Attachment): string {
  return `${draft.id}/${file.id}`;
}

/** Every file that the document has, or that undo or redo would bring back. */
function filesOf({ now, past, future }: Doc): Attachment[] {
  const holders = [now, ...[...past, ...future].map(({ parts }) => parts)];
  const files = holders.flatMap(({ files, baseline }) => [files ?? [], baseline?.files ?? []]);
  return [...new Set(files.flat())];
}

function toJson(value: unknown): string {
  return JSON.stringify(value, (key, part) => (key === "contents" ? undefined : part));
}

/** A file that is named in several places becomes one object again. */
function fromJson(entry: string): ReturnType<typeof JSON.parse> {
  const files = new Map<string, Attachment>();
  return JSON.parse(entry, (_, part) => {
    if (!part?.id) return part;
    if (!files.has(part.id)) files.set(part.id, part);
    return files.get(part.id);
  });
}
