import type { Child } from "../ui/dom.ts";

/** How an element arranges its views: as a compact embed, or as the whole page. */
export interface Layout {
  draw(): Child;
  /** See `Listener.edited`. */
  edited?(opened: boolean): void;
}
