// The row above the editor: the pattern and its files, one of which is on show, and the way to add more.

import { type Attachment, originOf, sizeOf } from "../state/files.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { bytes } from "../ui/format.ts";
import { button, filePicker, prose } from "../ui/parts.ts";
import { tip } from "../ui/tooltip.ts";
import { undoButtons } from "../views/undo.ts";
import { takeFiles } from "./intake.ts";

const TAKES =
  "Or drop them anywhere: PTX and its source file, headers, index data, a pattern, a device file, or Nsight Compute's output.";

function fileTab(session: Session, file: Attachment): Child {
  const { name, contents } = file;
  const remove = (): void => session.change({ files: session.doc.now.files?.filter((other) => other !== file) });
  const meaning = contents === undefined ? "Yet to be supplied" : bytes(sizeOf(file));
  const shown = session.file === file;
  return h(
    "span.file",
    { key: name, class: contents === undefined && "absent" },
    typeof contents === "string"
      ? button(name, () => session.look({ file: name }), { "aria-current": shown, ...tip({ meaning }) })
      : h("span", tip({ meaning }), name),
    button("×", remove, { class: "remove", "aria-label": `Remove ${name}` }),
  );
}

/** The source file from which most of the PTX's accesses came, unless one is attached. */
function wantedSource(session: Session): string | undefined {
  const names = session.run.report?.accesses.flatMap((access) => originOf(access)?.file ?? []) ?? [];
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  if (session.doc.now.files?.some(({ name }) => counts.has(name))) return undefined;
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

export function fileBar(session: Session, saved: boolean): Child {
  const wanted = wantedSource(session);
  const meaning = wanted ? `Add ${wanted} to see the figures at its lines. ${TAKES}` : TAKES;
  return h(
    "div.file-bar",
    {},
    h(
      "div.files",
      { role: "group", "aria-label": "Files" },
      h(
        "span.file",
        {},
        button("Pattern", () => session.look({ file: undefined }), { "aria-current": !session.file }),
      ),
      session.doc.now.files?.map((file) => fileTab(session, file)),
    ),
    filePicker(`Add ${wanted ?? "files"}…`, (files) => takeFiles(session, files), { multiple: true }, tip({ meaning })),
    !saved && h("small.unsaved.muted", {}, "Not saved yet"),
    undoButtons(session),
  );
}

/** Names the files that a link could not carry, or that the browser has lost, for as long as they are absent. */
export function absentFiles(session: Session): Child {
  const { files = [], baseline } = session.doc.now;
  const absent = [...files, ...(baseline?.files ?? [])].filter(({ contents }) => contents === undefined);
  const names = [...new Set(absent.map(({ name }) => `\`${name}\``))];
  const [it, is] = names.length > 1 ? ["them", "are"] : ["it", "is"];
  const text = `This pattern needs ${names.join(", ")}, which ${is} not here. Drop ${it} on the page.`;
  return names.length > 0 && h("div.notice", { role: "alert" }, h("span", {}, prose(text)));
}
