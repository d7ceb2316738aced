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
    keys(): Promise<string[]>;
    getMany(keys: string[]): Promise<Attachment["contents"][]>;
    setMany(entries: [string, Attachment["contents"]][]): Promise<void>;
    delMany(keys: string[]): Promise<void>;
  };
}

export class Drafts {
  readonly #stores: Stores;
  /** Drafts that storage has refused, or is yet to take whole. They last as long as the tab. */
  readonly #unsaved = new Map<string, Draft>();
  /** Files are written one draft at a time, so that quick edits to a large one skip the versions in between. */
  #writing: Promise<unknown> = Promise.resolve();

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
    const hasItsFiles = idsOf(doc) === (ours ? idsOf(ours.doc) : "") && !this.#unsaved.has(draft.id);
    if (last) this.#unsaved.delete(last.id);
    this.#unsaved.set(draft.id, draft);
    return { draft, saved: this.#write(draft, hasItsFiles) };
  }

  async delete(draft: Draft): Promise<void> {
    this.#unsaved.delete(draft.id);
    attempt(() => this.#stores.local().removeItem(PREFIX + draft.id));
    // Where the store is denied, it holds nothing to delete.
    await this.#inTurn(() => this.#keepOnly(draft, [])).catch(() => {});
  }

  async #write(draft: Draft, hasItsFiles: boolean): Promise<void> {
    try {
      this.#writeEntry(draft, draft.doc);
    } catch {
      // The text matters more than its history.
      this.#writeEntry(draft, { ...draft.doc, past: [], future: [] });
    }
    const isLatest = (): boolean => this.#unsaved.get(draft.id) === draft;
    if (!hasItsFiles) await this.#inTurn(async () => isLatest() && this.#keepOnly(draft, filesOf(draft.doc)));
    if (isLatest()) this.#unsaved.delete(draft.id);
  }

  #inTurn(work: () => Promise<unknown>): Promise<unknown> {
    this.#writing = this.#writing.then(work, work);
    return this.#writing;
  }

  /** Makes these the draft's files in the store. */
  async #keepOnly(draft: Draft, files: Attachment[]): Promise<void> {
    const store = this.#stores.files;
    const wanted = new Map(files.map((file) => [keyOf(draft, file), file.contents]));
    const stored = (await store.keys()).filter((key) => key.startsWith(`${draft.id}/`));
    await store.setMany([...wanted].filter(([key]) => !stored.includes(key)));
    await store.delMany(stored.filter((key) => !wanted.has(key)));
  }

  #writeEntry(draft: Draft, { now, past, future }: Doc): void {
    const kept = (steps: Step[]): Step[] => nearest(steps, HISTORY_CHARACTERS, (step) => toJson(step).length);
    const entry = toJson({ version: VERSION, ...now, past: kept(past), future: kept(future), savedAt: draft.savedAt });
    this.#stores.local().setItem(PREFIX + draft.id, entry);
    draft.entry = entry;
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

function idsOf(doc: Doc): string {
  return String(
    filesOf(doc)
      .map(({ id }) => id)
      .sort(),
  );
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
