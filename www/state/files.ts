// The files that travel with a pattern: PTX, headers, source files and index data.

import type { Access, Options, Origin } from "../engine/types.ts";
import { asEdited } from "./text.ts";

const MAX_HEADER_BYTES = 2 ** 20;

/** Never changed: an edit makes another, with another id. */
export interface Attachment {
  id: string;
  name: string;
  /** Absent while the reader is yet to supply it, as when it was too large for a link. */
  contents?: string | Uint8Array | undefined;
}

export function uniqueId(): string {
  return `${Date.now()}-${Math.random().toString(36).slice(2, 10)}`;
}

export function attachment(name: string, contents?: string | Uint8Array): Attachment {
  return { id: uniqueId(), name, contents: typeof contents === "string" ? asEdited(contents) : contents };
}

/** The source line from which an access in PTX was compiled. The page's files have no folders, so nor has its file. */
export function originOf({ origin }: Pick<Access, "origin">): Origin | undefined {
  return origin ? { file: origin.file.replace(/.*[/\\]/, ""), line: origin.line } : undefined;
}

const encoded = new WeakMap<Attachment, Uint8Array>();

/** Bytes cross into the model far faster than a string does, so each text is encoded once. */
function bytesOf(file: Attachment): Uint8Array | undefined {
  if (typeof file.contents !== "string") return file.contents;
  if (!encoded.has(file)) encoded.set(file, new TextEncoder().encode(file.contents));
  return encoded.get(file);
}

/** The text of an access. A span in a file counts bytes. */
export function snippetOf(
  { span, file }: Pick<Access, "span" | "file">,
  source: string,
  files: Attachment[] = [],
): string {
  if (file === null) return source.slice(span.start, span.end);
  const found = files.find(({ name }) => name === file);
  return new TextDecoder().decode(found && bytesOf(found)?.subarray(span.start, span.end));
}

/** Files as the model takes them. */
export function contentsOf(files: Attachment[] = []): Options["files"] {
  const present = files.filter(({ contents }) => contents !== undefined);
  return Object.fromEntries(present.map((file) => [file.name, bytesOf(file) as Uint8Array]));
}

/** The files that may bear on the pattern's declarations, and are small enough to read at each keystroke. */
export function headersOf(files: Attachment[] = []): Options["files"] {
  return contentsOf(files.filter((file) => sizeOf(file) <= MAX_HEADER_BYTES && !/\.ptx$/i.test(file.name)));
}

export function sizeOf({ contents }: Attachment): number {
  return contents?.length ?? 0;
}

export function sameFiles(a: Attachment[] = [], b: Attachment[] = []): boolean {
  return (
    a.length === b.length && a.every(({ name, contents }, at) => name === b[at].name && contents === b[at].contents)
  );
}

/** Each added file takes the place of the one with its name, or else goes last. */
export function withFiles(files: Attachment[] | undefined, added: Attachment[]): Attachment[] {
  return [...new Map([...(files ?? []), ...added].map((file) => [file.name, file])).values()];
}
