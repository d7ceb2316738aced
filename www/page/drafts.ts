// Drafts in local storage, one key each (docs/links.md). Only the reader ever deletes one.

import { type Pattern, samePattern } from "../state/run.ts";

const PREFIX = "warmline.draft.";
const VERSION = 1;

export interface Draft extends Pattern {
  id: string;
  savedAt: number;
}

/** Newest first. Empty where the browser denies storage. */
export function listDrafts(): Draft[] {
  try {
    const ids = Object.keys(localStorage).flatMap((key) => (key.startsWith(PREFIX) ? key.slice(PREFIX.length) : []));
    return ids.flatMap((id) => readDraft(id) ?? []).sort((a, b) => b.savedAt - a.savedAt);
  } catch {
    return [];
  }
}

function readDraft(id: string): Draft | undefined {
  try {
    const { version, source, deviceFile, savedAt } = JSON.parse(localStorage.getItem(PREFIX + id) ?? "");
    return version === VERSION && typeof source === "string" ? { id, source, deviceFile, savedAt } : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Saves over `last`, unless there is none or another tab has changed it since: then it starts a new draft.
 * Throws where storage is denied or full.
 */
export function saveDraft(pattern: Pattern, last: Draft | undefined): Draft {
  const stored = last && readDraft(last.id);
  const savedAt = Date.now();
  const id = stored && samePattern(stored, last) ? last.id : `${savedAt}-${Math.random().toString(36).slice(2, 8)}`;
  localStorage.setItem(PREFIX + id, JSON.stringify({ version: VERSION, ...pattern, savedAt }));
  return { id, ...pattern, savedAt };
}

export function deleteDraft({ id }: Draft): void {
  localStorage.removeItem(PREFIX + id);
}
