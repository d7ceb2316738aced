// The share link, and the box that shows it.

import { encodeLink, leftOut } from "../state/link.ts";
import { diagnosticsOf } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { caption, prose } from "../ui/parts.ts";

const HOLDS =
  "The link holds the pattern, its small files, any device file, the baseline and the view. Nothing is sent to a server.";
const FROM_A_FILE =
  "This playground is a file on your machine, so it has no address to share. Your reader adds this text to the " +
  "address of any warmline playground, such as their own copy of the file. ";

/** Call it within the click: Safari lends the clipboard only then, so the link is promised to it. */
function copy(link: Promise<string>): Promise<void> {
  const text = link.then((href) => new Blob([href], { type: "text/plain" }));
  text.catch(() => {});
  return (async () => navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]))();
}

/** Copies a link to the document, and passes `show` a box that holds it, for where the clipboard is denied. */
export async function share(session: Session, show: (box: () => Child) => void): Promise<void> {
  const local = location.protocol === "file:";
  const address = local ? "" : location.origin + location.pathname + location.search;
  const { shared } = session;
  const large = leftOut(shared).map((name) => `\`${name}\``);
  const link = encodeLink(shared).then((fragment) => `${address}#${fragment}`);
  let copied = false;
  const copying = copy(link).then(
    () => (copied = true),
    () => {},
  );
  try {
    const href = await link;
    const onfocus = (event: Event): void => (event.target as HTMLInputElement).select();
    show(() => [
      h("input.mono.share", { readonly: true, "aria-label": "Link", value: href, onfocus }),
      caption(copied && "Copied. ", local && FROM_A_FILE, HOLDS),
      large.length > 0 &&
        h("p.notice", {}, h("span", {}, prose(`Too large for a link, so send as well: ${large.join(", ")}.`))),
    ]);
    await copying;
    session.changed();
  } catch (error) {
    session.tell(diagnosticsOf(error)[0]?.message);
  }
}
