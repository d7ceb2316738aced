// What becomes of the files that the reader drops or picks, and of a paste that is better kept as a file.

import { type Attachment, attachment, originOf, withFiles } from "../state/files.ts";
import type { Session } from "../state/session.ts";
import { spliced } from "../state/text.ts";
import { loadDeviceFile, notLoaded } from "../views/device.ts";

const MAX_FILE_BYTES = 2 ** 28;
/** Longer PTX would bury the pattern's own lines, and be read again at each keystroke. */
const MAX_PASTED_PTX = 100_000;

const PTX_MODULE = /^[ \t]*\.version\s+\d/m;
/** Code may quote the profiler in its comments. */
const CODE = /__global__|<<<|^[ \t]*\.version\s|@triton/m;
const named = (ending: RegExp) => (file: Attachment | File) => ending.test(file.name);
const isDeviceFile = named(/\.toml$/i);
const isPattern = named(/\.pattern$/i);
const isKernelSource = named(/\.(cu|cpp|cc|cce|asc)$/i);
const isHeader = named(/\.(cuh|h|hpp|inl|inc)$/i);
const isMachineCode = named(/\.(cubin|fatbin|o|so)$/i);
const isPython = named(/\.py$/i);

const textOf = ({ contents }: Attachment): string => (typeof contents === "string" ? contents : "");
const isPtx = (file: Attachment): boolean => !isPattern(file) && !isPython(file) && PTX_MODULE.test(textOf(file));
const includeOf = ({ name }: Attachment): string => `#include "${name}"\n`;

async function read(session: Session, file: File): Promise<Attachment> {
  if (file.size > MAX_FILE_BYTES) throw new Error("a file holds at most 256 MiB");
  if (file.name.endsWith(".ncu-rep")) throw new Error("save it as text first, with `ncu -i FILE --csv --page raw`");
  const bytes = new Uint8Array(await file.arrayBuffer());
  const isUtf16 = (bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] === 0xfe && bytes[1] === 0xff);
  // A compiler's PTX may end in a zero, as a C string does.
  const text = bytes.at(-1) === 0 && !isUtf16 ? bytes.subarray(0, -1) : bytes;
  return attachment(file.name, isUtf16 || !text.includes(0) ? session.engine.readText(text) : bytes);
}

/** Whether the pattern, or another of its files, has the file's name in quotes or at the end of a path. */
function isMentioned(file: Attachment, source: string, files: Attachment[]): boolean {
  const texts = [source, ...files.filter((other) => other !== file).map(textOf)];
  const endings = [...'"/\\<'].map((opening) => opening + file.name + (opening === "<" ? ">" : '"'));
  return texts.some((text) => endings.some((ending) => text.includes(ending)));
}

function howToUse(file: Attachment): string {
  if (isPython(file))
    return `Add the PTX that Triton made of \`${file.name}\`, and its figures will stand at these lines.`;
  if (isPattern(file)) return `A document has one pattern. To open \`${file.name}\`, add it by itself.`;
  if (isMachineCode(file)) return `\`${file.name}\` is machine code. Add the PTX that it was made from.`;
  const isCode = isHeader(file) || isKernelSource(file) || CODE.test(textOf(file));
  const line = isCode ? includeOf(file).trim() : `buffer int ids[] = file("${file.name}");`;
  return `\`${file.name}\` is attached, but nothing names it yet. To use it, write \`${line}\``;
}

/** A pattern starts a new document. So does a kernel that the present pattern, which runs, has no use for. */
function attach(session: Session, dropped: Attachment[]): void {
  const pattern = dropped.find(isPattern);
  const added = dropped.filter((file) => file !== pattern);
  const { now } = session.doc;
  const around = pattern ? { source: textOf(pattern), files: added } : { ...now, files: withFiles(now.files, added) };
  const unnamed = added.filter((file) => !isMentioned(file, around.source, around.files));
  const modules = pattern ? [] : unnamed.filter(isPtx);
  const kernel = pattern || modules.length > 0 ? undefined : unnamed.find(isKernelSource);
  if (pattern || ((kernel || modules.length > 0) && session.run.report)) {
    session.open({ source: "", deviceFile: now.deviceFile });
  }

  const whole = pattern ?? (session.source.trim() ? undefined : kernel);
  const included = kernel ? [kernel] : modules;
  const { files, baseline } = session.doc.now;
  const kept = added.filter((file) => file !== whole);
  const awaited = kept.filter(({ name }) => baseline?.files?.some((old) => old.name === name && !old.contents));
  session.change({
    source: whole ? textOf(whole) : included.map(includeOf).join("") + session.source,
    files: withFiles(files, kept),
    baseline: baseline && { ...baseline, files: withFiles(baseline.files, awaited) },
  });

  const idle = unnamed.find((file) => !included.includes(file));
  if (idle) session.tell(howToUse(idle));
  const origins = session.shown?.report?.accesses.map((access) => originOf(access)?.file);
  session.look({ file: kept.find(({ name }) => origins?.includes(name))?.name });
}

function isProfile(session: Session, text: string): boolean {
  return !CODE.test(text) && session.engine.isProfile(text);
}

function takeProfile(session: Session, name: string, text: string): void {
  try {
    session.change({ profile: { ...session.engine.readProfile(text), name }, baseline: undefined });
  } catch (error) {
    session.tell(notLoaded(name, error));
  }
}

export async function takeFiles(session: Session, files: File[]): Promise<void> {
  const faults: string[] = [];
  const dropped: Attachment[] = [];
  for (const file of files.filter((file) => !isDeviceFile(file))) {
    try {
      dropped.push(await read(session, file));
    } catch (error) {
      faults.push(notLoaded(file.name, error));
    }
  }
  const profiles = dropped.filter((file) => isProfile(session, textOf(file)));
  const others = dropped.filter((file) => !profiles.includes(file));
  // These may start a new document, to which the rest then belong.
  if (others.length > 0) attach(session, others);
  for (const file of profiles) takeProfile(session, file.name, textOf(file));
  for (const file of files.filter(isDeviceFile)) await loadDeviceFile(session, file);
  if (faults.length > 0) session.tell(faults.join(" "));
}

/** True if the paste has been dealt with. `from` and `to` are the selection. */
export function takePaste(session: Session, text: string, from: number, to: number): boolean {
  const isLongModule = text.length > MAX_PASTED_PTX && PTX_MODULE.test(text) && !text.includes("<<<");
  if (isLongModule && !session.file) pasteAsFile(session, text, from, to);
  else if (isProfile(session, text)) takeProfile(session, "the pasted profile", text);
  else return false;
  return true;
}

function pasteAsFile(session: Session, text: string, from: number, to: number): void {
  const { source, files } = session.doc.now;
  const rest = spliced(source, { from, to, insert: "" });
  let name = "kernel.ptx";
  for (let count = 2; rest.includes(name); count++) name = `kernel-${count}.ptx`;
  const file = attachment(name, text);
  const lineBreak = from > 0 && source[from - 1] !== "\n" ? "\n" : "";
  session.change({
    source: spliced(source, { from, to, insert: lineBreak + includeOf(file) }),
    files: withFiles(files, [file]),
  });
}

/** Takes files that are dropped anywhere on the page, before the editor or the browser does. */
export function listenForDrops(session: Session): void {
  const claim = (event: DragEvent): boolean => {
    if (!event.dataTransfer?.types.includes("Files")) return false;
    event.preventDefault();
    event.stopPropagation();
    return true;
  };
  const drop = (event: DragEvent): unknown =>
    claim(event) && takeFiles(session, [...(event.dataTransfer?.files ?? [])]);
  addEventListener("dragover", claim, { capture: true });
  addEventListener("drop", drop, { capture: true });
}
