// Files as a link holds them: the small ones whole, and the rest by name.

import { type Attachment, attachment, sizeOf } from "./files.ts";

/** Null stands for a file that the reader must supply. */
export type LinkedFiles = Record<string, string | { base64: string } | null>;

/** Of all the files in one link. */
const MOST_BYTES = 2 ** 18;

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
}

/** The smallest, as many as fit. */
export function carried(files: Attachment[]): Set<Attachment> {
  let room = MOST_BYTES;
  const fits = (file: Attachment): boolean => {
    room -= sizeOf(file);
    return room >= 0;
  };
  return new Set(files.toSorted((a, b) => sizeOf(a) - sizeOf(b)).filter(fits));
}

export function packFiles(files: Attachment[], whole: Set<Attachment>): LinkedFiles {
  const pack = (file: Attachment): LinkedFiles[string] => {
    const { contents } = file;
    if (contents === undefined || !whole.has(file)) return null;
    return typeof contents === "string" ? contents : { base64: toBase64(contents) };
  };
  return Object.fromEntries(files.map((file) => [file.name, pack(file)]));
}

/** Throws if they are not as `packFiles` writes them. */
export function unpackFiles(files: LinkedFiles): Attachment[] {
  return Object.entries(files).map(([name, packed]) => {
    if (packed === null) return attachment(name);
    return attachment(name, typeof packed === "string" ? packed : fromBase64(packed.base64));
  });
}
