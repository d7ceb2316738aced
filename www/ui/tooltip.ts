// One tooltip for an element's figures, shown on hover and on keyboard focus.

import { h, render } from "./dom";

export interface Tip {
  meaning: string;
  /** The Nsight Compute metric that counts the same thing. */
  metric?: string;
}

const GAP = 8;

/** The props that give a tag its tooltip. */
export function tip({ meaning, metric }: Tip): Record<string, unknown> {
  return { tabindex: 0, "data-tip": meaning, "data-metric": metric };
}

/** Returns the tooltip's node, which belongs inside `root`. */
export function tooltipFor(root: ShadowRoot): HTMLElement {
  const box = Object.assign(document.createElement("div"), { id: "tip", role: "tooltip", popover: "manual" });
  let owner: Element | null = null;

  const showFor = (figure: Element | null): void => {
    if (figure === owner) return;
    owner?.removeAttribute("aria-describedby");
    owner = figure;
    box.togglePopover(false);
    if (!figure) return;
    const metric = figure.getAttribute("data-metric");
    render(box, [figure.getAttribute("data-tip"), metric && h("p", {}, "Nsight Compute: ", h("code", {}, metric))]);
    figure.setAttribute("aria-describedby", box.id);
    box.togglePopover(true);
    const { left, top, bottom, width } = figure.getBoundingClientRect();
    const rightmost = document.documentElement.clientWidth - box.offsetWidth - GAP;
    const fitsBelow = bottom + GAP + box.offsetHeight < innerHeight;
    box.style.left = `${Math.max(GAP, Math.min(left + (width - box.offsetWidth) / 2, rightmost))}px`;
    box.style.top = `${fitsBelow ? bottom + GAP : top - GAP - box.offsetHeight}px`;
  };

  const follow = (event: Event): void => showFor((event.target as Element).closest("[data-tip]"));
  root.addEventListener("pointerover", follow);
  root.addEventListener("focusin", follow);
  root.addEventListener("focusout", () => showFor(null));
  root.addEventListener("keydown", (event) => (event as KeyboardEvent).key === "Escape" && showFor(null));
  root.host.addEventListener("pointerleave", () => showFor(null));
  return box;
}
