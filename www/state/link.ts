// Share links. The format is in docs/links.md; a link made by any release must open in every later one.

import type { Sweep } from "../engine/types.ts";
import type { Pattern } from "./document.ts";
import { type Attachment, sameFiles } from "./files.ts";
import { carried, fromBase64, type LinkedFiles, packFiles, toBase64, unpackFiles } from "./link-files.ts";
import type { Shared, View } from "./session.ts";

const VERSION = 1;
/** Of the fragment, and of what it unpacks to. */
export const MAX_LINK_BYTES: number = 2 ** 21;
const METRICS = ["time_ns", "latency_cycles", "gb_per_s", "l1_hit", "l2_hit"];
const DAMAGED = "This link is cut short or damaged. Ask its sender to copy all of it again.";
const TOO_LARGE = "This is too large for a link, which holds at most 2 MiB.";

/** Its message is for readers. */
export class LinkError extends Error {}

export function isLink(fragment: string): boolean {
  return /^v\d+(\.|$)/.test(fragment);
}

interface LinkedPattern extends Omit<Pattern, "files"> {
  files?: LinkedFiles | undefined;
}

/** The names of the files that a link to this would leave for its reader to supply. */
export function leftOut(shared: Shared): string[] {
  const files = filesToCarry(shared);
  const whole = carried(files);
  return [...new Set(files.filter((file) => !whole.has(file) || file.contents === undefined).map(({ name }) => name))];
}

/** A baseline with the pattern's own files does not repeat them. */
function baselineFiles({ files, baseline }: Shared): Attachment[] | undefined {
  return baseline && !sameFiles(files, baseline.files) ? (baseline.files ?? []) : undefined;
}

function filesToCarry(shared: Shared): Attachment[] {
  return [...(shared.files ?? []), ...(baselineFiles(shared) ?? [])];
}

function withFilesPacked(shared: Shared): LinkedPattern & { baseline: LinkedPattern | undefined } {
  const whole = carried(filesToCarry(shared));
  const pack = (files: Attachment[] | undefined): LinkedFiles | undefined => files && packFiles(files, whole);
  const baseline = shared.baseline && { ...shared.baseline, files: pack(baselineFiles(shared)) };
  return { ...shared, files: pack(shared.files), baseline };
}

export async function encodeLink(shared: Shared): Promise<string> {
  const json = new Blob([JSON.stringify(withFilesPacked(shared))]);
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = toBase64(new Uint8Array(packed));
  const fragment = `v${VERSION}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
  if (Math.max(json.size, fragment.length) > MAX_LINK_BYTES) throw new LinkError(TOO_LARGE);
  return fragment;
}

/** Rejects with a `LinkError`, whatever is wrong. */
export async function decodeLink(fragment: string): Promise<Shared> {
  if (fragment.length > MAX_LINK_BYTES) throw new LinkError(TOO_LARGE);
  const [, version, payload = ""] = /^v(\d+)\.?(.*)$/s.exec(fragment) ?? [];
  if (Number(version) > VERSION)
    throw new LinkError("This link was made by a newer warmline. Open it in the latest one.");
  try {
    check(Number(version) === VERSION);
    const data = JSON.parse(await unpack(fromBase64(payload.replaceAll("-", "+").replaceAll("_", "/"))));
    const own = pattern(data);
    return {
      ...own,
      baseline: data.baseline ? pattern(data.baseline, own.files) : undefined,
      profile: data.baseline ? undefined : profile(data.profile),
      model: typeof data.model === "string" ? data.model : undefined,
      view: view(data.view ?? {}),
    };
  } catch (error) {
    throw error instanceof LinkError ? error : new LinkError(DAMAGED);
  }
}

/** Deflate expands at most about a thousandfold, so small pieces keep a bomb from outrunning the limit. */
const PIECE_BYTES = 1024;

async function unpack(packed: Uint8Array<ArrayBuffer>): Promise<string> {
  let read = 0;
  let size = 0;
  const pieces = new ReadableStream<BufferSource>({
    pull(controller): void {
      if (read >= packed.length) controller.close();
      else controller.enqueue(packed.slice(read, read + PIECE_BYTES));
      read += PIECE_BYTES;
    },
  });
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller): void {
      size += chunk.length;
      if (size > MAX_LINK_BYTES) throw new LinkError(TOO_LARGE);
      controller.enqueue(chunk);
    },
  });
  const text = new Response(pieces.pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit)).text();
  // A response hides the reason for which its stream failed.
  return text.catch(() => Promise.reject(new LinkError(size > MAX_LINK_BYTES ? TOO_LARGE : DAMAGED)));
}

function check(condition: boolean): void {
  if (!condition) throw new LinkError(DAMAGED);
}

function pattern({ source, deviceFile, files }: LinkedPattern, inherited?: Attachment[]): Pattern {
  check(typeof source === "string" && (deviceFile === undefined || typeof deviceFile === "string"));
  return { source, deviceFile, files: files ? unpackFiles(files) : inherited };
}

/** The model checks the launches when it compares them. */
function profile(linked: Shared["profile"]): Shared["profile"] {
  check(!linked || (typeof linked.name === "string" && Array.isArray(linked.launches)));
  return linked || undefined;
}

/** A view that makes no sense is dropped, as the pattern matters more. */
function view({ tab, file, launch, buffer, sweep }: View): View {
  return {
    tab: typeof tab === "string" ? tab : undefined,
    file: typeof file === "string" ? file : undefined,
    launch: Number.isSafeInteger(launch) ? launch : undefined,
    buffer: typeof buffer === "string" ? buffer : undefined,
    sweep: sweep && isSweep(sweep) ? sweep : undefined,
  };
}

function isSweep({ constant, values, choices, metric }: Sweep): boolean {
  const isList = (list: unknown, most: number): boolean =>
    Array.isArray(list) && list.length > 0 && list.length <= most;
  return (
    typeof constant === "string" &&
    METRICS.includes(metric) &&
    isList(values, 256) &&
    values.every(Number.isSafeInteger) &&
    isList(choices, 16) &&
    choices.every((choice) => choice?.hints && Object.values(choice.hints).every((hints) => typeof hints === "string"))
  );
}
