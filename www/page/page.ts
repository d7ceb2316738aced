// The full playground: the text and its controls on one side, the answer and its charts on the other.

import { createStore, delMany, getMany, keys, setMany } from "idb-keyval";
import { hitChart } from "../charts/hits.ts";
import { latencyChart } from "../charts/latency.ts";
import { memoryChart } from "../charts/memory.ts";
import { scopeOf } from "../charts/scope.ts";
import type { Session } from "../state/session.ts";
import styles from "../styles/page.css?inline";
import { adopt, type Child, h } from "../ui/dom.ts";
import { button } from "../ui/parts.ts";
import { answerView, baselineButtons } from "../views/answer.ts";
import { CodeView } from "../views/code.ts";
import { devicePicker } from "../views/device.ts";
import { hintControls } from "../views/hints.ts";
import type { Layout } from "../views/layout.ts";
import { lazyPanels, PANELS, type PanelId } from "../views/panels.ts";
import { notice, problems } from "../views/problems.ts";
import { question } from "../views/question.ts";
import { startMenu } from "../views/settings.ts";
import { sliders } from "../views/sliders.ts";
import { listenForUndo } from "../views/undo.ts";
import { Drafts } from "./drafts.ts";
import { absentFiles, fileBar } from "./file-bar.ts";
import { header } from "./header.ts";
import { listenForDrops, takePaste } from "./intake.ts";
import { Place } from "./location.ts";

const OVERVIEW = "overview";
const TABS = [[OVERVIEW, "Overview"], ...Object.entries(PANELS).map(([id, { title }]) => [id, title])];

function tabs(session: Session, current: string): Child {
  const onkeydown = (event: KeyboardEvent): void => {
    const all = [...(event.currentTarget as Element).children] as HTMLElement[];
    const index = all.indexOf(event.target as HTMLElement);
    const to = { ArrowLeft: index - 1, ArrowRight: (index + 1) % all.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    all.at(to)?.focus();
    all.at(to)?.click();
  };
  const tab = ([id, title]: string[]): Child =>
    button(title, () => session.look({ tab: id }), {
      role: "tab",
      id: `tab-${id}`,
      "aria-selected": id === current,
      tabindex: id === current ? 0 : -1,
    });
  return h("div.tabs", { role: "tablist", "aria-label": "Results", onkeydown }, TABS.map(tab));
}

function overview(session: Session): Child {
  const scope = scopeOf(session);
  return scope && [memoryChart(session, scope), hitChart(scope), latencyChart(scope)];
}

/** The place of this tab, with the drafts of this browser. */
function placeInBrowser(session: Session): Place {
  const store = createStore("warmline", "files");
  const drafts = new Drafts({
    local: () => localStorage,
    files: {
      keys: async () => keys<string>(store),
      getMany: async (wanted) => getMany(wanted, store),
      setMany: async (entries) => setMany(entries, store),
      delMany: async (unwanted) => delMany(unwanted, store),
    },
  });
  const place = new Place(session, drafts, window);
  addEventListener("popstate", () => void place.follow());
  addEventListener("beforeunload", (event) => drafts.allSaved || event.preventDefault());
  return place;
}

export async function pageLayout(session: Session, root: ShadowRoot): Promise<Layout> {
  adopt(root, styles);
  const place = placeInBrowser(session);
  await place.follow();

  const device = devicePicker(session);
  const hints = hintControls(session);
  const constants = sliders(session);
  const panel = lazyPanels(session, root);
  const code = new CodeView(session, root, (...paste) => takePaste(session, ...paste));
  void code.edit();
  const top = header(session, root, place, () => {
    session.open({ source: "", deviceFile: session.doc.now.deviceFile });
    void code.edit((editor) => editor.focus());
  });
  for (const area of [root, document]) listenForUndo(session, area);
  listenForDrops(session);

  const draw = (): Child => {
    const tab = TABS.find(([id]) => id === session.view.tab)?.[0] ?? OVERVIEW;
    session.setExplain(tab === "why");
    code.sync();
    // With no charts to show, the problems take their place, where the eye goes first.
    const listed = session.source.trim() && problems(session, (fault) => code.reveal(fault));
    return [
      top(),
      h(
        "main",
        {},
        h(
          "div.lead",
          {},
          notice(session),
          absentFiles(session),
          place.caveat && h("p.caveat.muted", {}, place.caveat),
          answerView(session, { prompt: "Change a hint or the code to see what it does." }),
        ),
        h(
          "section.bench",
          { "aria-label": "Pattern and hints" },
          question(session, place.example),
          device(startMenu(session)),
          fileBar(session, place.drafts.allSaved),
          code.draw(true),
          session.shown && listed,
          h("div.controls", {}, hints(), constants([])),
        ),
        h(
          "section.outcome",
          { "aria-label": "Charts" },
          h("div.tab-row", {}, tabs(session, tab), h("div.tools", {}, baselineButtons(session))),
          h(
            "div.results",
            { role: "tabpanel", "aria-labelledby": `tab-${tab}`, tabindex: 0, class: session.stale && "stale" },
            session.shown ? (tab === OVERVIEW ? overview(session) : panel(tab as PanelId)) : listed,
          ),
        ),
      ),
    ];
  };
  return { draw, edited: (opened) => place.edited(opened) };
}
