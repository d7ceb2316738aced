// The deeper panels, which load when they are first shown.

import type { Session } from "../state/session.ts";
import { adopt, type Child, h } from "../ui/dom.ts";
import { button } from "../ui/parts.ts";

export type Panel = (session: Session, root: ShadowRoot) => () => Child;

export const PANELS = {
  why: { title: "Why it missed", load: () => import("../panels/why.ts") },
  sweep: { title: "Sweep", load: () => import("../panels/sweep.ts") },
  advice: { title: "Advise", load: () => import("../panels/advice.ts") },
  export: { title: "Export", load: () => import("../panels/export.ts") },
  counters: { title: "Counters", load: () => import("../panels/counters.ts") },
};

export type PanelId = keyof typeof PANELS;

export function lazyPanels(session: Session, root: ShadowRoot): (id: PanelId) => Child {
  const loaded = new Map<PanelId, () => Child>();
  const say =
    (...text: Child[]) =>
    (): Child =>
      h("p.empty", {}, text);

  const load = async (id: PanelId): Promise<void> => {
    loaded.set(id, say("Loading…"));
    try {
      const [module, styles] = await Promise.all([PANELS[id].load(), import("../styles/panels.css?inline")]);
      adopt(root, styles.default);
      loaded.set(id, (await module.create())(session, root));
    } catch {
      const retry = button("Try again", () => load(id));
      loaded.set(id, say("This panel could not be loaded. ", retry));
    }
    session.changed();
  };

  return (id) => {
    if (!loaded.has(id)) void load(id);
    return h("div.panel", { key: id }, loaded.get(id)?.());
  };
}
