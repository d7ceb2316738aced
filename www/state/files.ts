// The files that travel with a pattern: PTX, headers, source files and index data.

import { asEdited } from "./text.ts";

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

export function sizeOf({ contents }: Attachment): number {
  return contents?.length ?? 0;
}

export function sameFile(a: Attachment | undefined, b: Attachment | undefined): boolean {
  return a?.name === b?.name && a?.contents === b?.contents;
}

export function sameFiles(a: Attachment[] = [], b: Attachment[] = []): boolean {
  return a.length === b.length && a.every((file, index) => sameFile(file, b[index]));
}

/** Each added file takes the place of the one with its name, or else goes last. */
export function withFiles(files: Attachment[] | undefined, added: Attachment[]): Attachment[] {
  return [...new Map([...(files ?? []), ...added].map((file) => [file.name, file])).values()];
}
