// Finds an embed's pattern, and a snapshot that is current for it.

import { download } from "../engine/download.ts";
import type { Engine, Snapshot } from "../engine/index.ts";
import type { Pattern } from "../state/document.ts";
import { type Attachment, attachment } from "../state/files.ts";
import { applyEdits, asEdited } from "../state/text.ts";
import { findExample, patternOfExample } from "../views/question.ts";

/** What the element's attributes and contents ask for. */
export interface Found {
  /** Absent where only the model knows it: an example that has no snapshot. */
  source: string | undefined;
  files: Attachment[] | undefined;
  snapshot: Snapshot | undefined;
}

/** The model that was built with this script. */
declare const WARMLINE_MODEL: string;

/** The single file has no embeds, and would hold every one of these. */
const BUNDLED =
  import.meta.env.MODE === "single"
    ? {}
    : import.meta.glob<Snapshot>("../../pkg/snapshots/*.json", { import: "default" });

function bundledLoader(host: Element): (() => Promise<Snapshot>) | undefined {
  return host.getAttribute("src") ? undefined : BUNDLED[`../../pkg/snapshots/${host.getAttribute("example")}.json`];
}

export function namesSnapshot(host: Element): boolean {
  return Boolean(host.getAttribute("snapshot") || bundledLoader(host));
}

/** Generators put copy buttons inside the block, and line numbers in a block of their own before it. */
export function inlineSource(host: Element): string {
  const block = [...host.querySelectorAll("pre")].at(-1);
  return (block?.querySelector("code") ?? block)?.textContent ?? "";
}

export async function find(host: Element, signal: AbortSignal): Promise<Found> {
  const [src, example, device, address] = ["src", "example", "device", "snapshot"].map(
    (name) => host.getAttribute(name) || null,
  );
  const [fetched, bundled, own] = await Promise.all([
    src ? downloadText(src, `The pattern \`${src}\``, signal) : undefined,
    bundledLoader(host)?.().catch(() => undefined),
    address ? readSnapshot(address, signal) : undefined,
  ]);
  const source = fetched ?? (example ? bundled?.asked_source : inlineSource(host) || (own?.asked_source ?? ""));
  // A code block rarely keeps its file's first and last line breaks.
  const ofThisText = [own, bundled].filter(
    (stored) => source && stored?.asked_source.trim() === asEdited(source).trim(),
  );
  const snapshot = ofThisText.find((stored) => stored?.model === WARMLINE_MODEL && stored.asked_device === device);
  if (own && own !== snapshot) console.warn(`warmline: ${address} is of another text, device or model. Make it again.`);
  return { source, files: filesOf(ofThisText[0]), snapshot };
}

/** The pattern that the model is to run, where no snapshot stands in. */
export function patternFor(host: Element, engine: Engine, found: Found): Pattern {
  const { source, files } =
    found.source === undefined ? patternOfExample(findExample(engine, host.getAttribute("example") ?? "")) : found;
  if (!source) throw new Error("There is no pattern here. Put a `<pre>` inside, or give `src` or `example`.");
  const device = host.getAttribute("device");
  return { source: device ? applyEdits(source, engine.setDevice(source, device)) : source, files };
}

async function downloadText(url: string, name: string, signal: AbortSignal): Promise<string> {
  return new TextDecoder().decode(await download(url, name, signal));
}

/** The model can do without one, so a snapshot that cannot be read is only the author's concern. */
async function readSnapshot(url: string, signal: AbortSignal): Promise<Snapshot | undefined> {
  try {
    const snapshot = JSON.parse(await downloadText(url, "It", signal));
    if (typeof snapshot?.asked_source === "string") return snapshot;
    throw new Error("It was not made by `warmline snapshot`.");
  } catch (error) {
    if (!signal.aborted) console.warn(`warmline: the snapshot ${url} is not used. ${(error as Error).message}`);
    return undefined;
  }
}

function filesOf(snapshot: Snapshot | undefined): Attachment[] | undefined {
  const files = Object.entries(snapshot?.files ?? {}).map(([name, contents]) =>
    attachment(name, typeof contents === "string" ? contents : Uint8Array.from(contents)),
  );
  return files.length > 0 ? files : undefined;
}
