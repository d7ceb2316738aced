// Tells a dark host page from a light one by the colour of its text, however the host switches theme.

/**
 * Returns a node that inherits the host's text colour. Its styles give that colour a transition, which is
 * the only way to hear of a change in an inherited value.
 */
export function themeProbe(onChange: () => void): HTMLElement {
  const probe = document.createElement("span");
  probe.className = "theme-probe";
  probe.addEventListener("transitionend", onChange);
  return probe;
}

export function hostIsDark(probe: HTMLElement): boolean {
  const lightness = /oklab\(([\d.]+)/.exec(getComputedStyle(probe).color)?.[1];
  return Number(lightness) > 0.62;
}
