// The link to the manual, which the npm package, the single file and some copies of the playground come without.

import { base } from "../home.ts";
import { type Child, h } from "../ui/dom.ts";

export function manualLink(redraw: () => void): () => Child {
  const href = `${base}manual/index.html`;
  let present = false;
  const note = ({ ok }: Response): void => {
    present = ok;
    redraw();
  };
  if (location.protocol !== "file:") void fetch(href, { method: "HEAD" }).then(note, () => {});
  return () => present && h("a.quiet", { href, target: "_blank" }, "Manual");
}
