// Share links. The format is in docs/links.md; a link made by any release must open in every later one.

import type { Sweep } from "../engine/types.ts";
import type { Pattern } from "./document.ts";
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

export async function encodeLink(shared: Shared): Promise<string> {
  const json = new Blob([JSON.stringify(shared)]);
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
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
    const binary = atob(payload.replaceAll("-", "+").replaceAll("_", "/"));
    const data = JSON.parse(await unpack(Uint8Array.from(binary, (char) => char.charCodeAt(0))));
    return {
      ...pattern(data),
      baseline: data.baseline ? pattern(data.baseline) : undefined,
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

function pattern({ source, deviceFile }: Pattern): Pattern {
  check(typeof source === "string" && (deviceFile === undefined || typeof deviceFile === "string"));
  return { source, deviceFile };
}

/** A view that makes no sense is dropped, as the pattern matters more. */
function view({ tab, launch, buffer, sweep }: View): View {
  return {
    tab: typeof tab === "string" ? tab : undefined,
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
