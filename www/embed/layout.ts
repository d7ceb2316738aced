// The compact layout: the panels that the author asked for, one under another.

import { hitChart } from "../charts/hits.ts";
import { latencyChart } from "../charts/latency.ts";
import { memoryChart } from "../charts/memory.ts";
import { scopeOf } from "../charts/scope.ts";
import { base } from "../home.ts";
import { encodeLink } from "../state/link.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { button, prose } from "../ui/parts.ts";
import { answerView } from "../views/answer.ts";
import { CodeView } from "../views/code.ts";
import { devicePicker, trustBadge } from "../views/device.ts";
import { hintControls } from "../views/hints.ts";
import type { Layout } from "../views/layout.ts";
import { lazyPanels } from "../views/panels.ts";
import { notice, problems } from "../views/problems.ts";
import { question } from "../views/question.ts";
import { sliders } from "../views/sliders.ts";
import { listenForUndo } from "../views/undo.ts";
import { attributeFaults, deepPanelsOf, panelsOf, words } from "./attributes.ts";

/** Packing a link takes a moment, so the address follows the state a little behind. */
function linkKeeper(session: Session): (tab: string | undefined) => string {
  let packed: unknown[] = [];
  let fragment = "";
  return (tab) => {
    const state = [session.doc.now, session.view, tab];
    if (state.some((part, index) => part !== packed[index])) {
      packed = state;
      void encodeLink({ ...session.shared, view: { ...session.view, tab: session.view.tab ?? tab } })
        .catch(() => "")
        .then((link) => {
          if (packed === state) fragment = link;
          session.changed();
        });
    }
    return fragment;
  };
}

function authorsFaults(session: Session, host: Element): Child {
  const { doc, run } = session;
  const asWritten = doc.past.length === 0 && run.phase !== "failed";
  const constants = asWritten ? run.outline.constants.map(({ name }) => name) : undefined;
  const faults = attributeFaults(host, constants).map((fault) => h("p", {}, prose(fault)));
  return faults.length > 0 && h("div.notice", { role: "alert" }, faults);
}

/** A snapshot stands in while the model is absent. It is awaited once the reader has changed something. */
export type ModelState = "absent" | "awaited" | "loaded";

export function embedLayout(session: Session, root: ShadowRoot, model: () => ModelState): Layout {
  const { host } = root;
  const code = new CodeView(session, root);
  const hints = hintControls(session);
  const constants = sliders(session);
  const panel = lazyPanels(session, root);
  const fragment = linkKeeper(session);
  listenForUndo(session, root);
  let device: (() => Child) | undefined;

  const draw = (): Child => {
    const wanted = panelsOf(host);
    const deep = deepPanelsOf(host);
    const loaded = model() === "loaded";
    const editable = wanted.has("code") && !host.hasAttribute("readonly");
    const playground = host.getAttribute("playground") ?? `${base}index.html`;
    const scope = scopeOf(session);
    session.setExplain(loaded && wanted.has("why"));
    code.sync();
    if (wanted.has("device")) device ??= devicePicker(session);
    return [
      authorsFaults(session, host),
      wanted.has("question") && question(session, host.getAttribute("example")),
      wanted.has("code") && code.draw(editable),
      notice(session),
      problems(session, editable ? (span) => code.reveal(span) : undefined),
      h(
        "div.controls",
        {},
        wanted.has("device") && device?.(),
        wanted.has("hints") && hints(),
        (wanted.has("sliders") || host.hasAttribute("sliders")) && constants(words(host, "sliders")),
      ),
      answerView(session, {
        worded: wanted.has("answer"),
        prompt: wanted.has("hints") ? "Change a hint to see what it does." : "",
      }),
      h(
        "div.results",
        { class: (session.stale || model() === "awaited") && "stale" },
        scope && [
          wanted.has("memory") && memoryChart(session, scope),
          wanted.has("hits") && hitChart(scope),
          wanted.has("latency") && latencyChart(scope),
        ],
        loaded ? deep.map(panel) : deep.length > 0 && h("p.empty", {}, "Loading…"),
      ),
      h(
        "div.foot",
        {},
        !wanted.has("device") && trustBadge(session, session.device),
        session.file && button("Back to the pattern", () => session.look({ file: undefined }), { class: "quiet" }),
        editable && !code.editing && button("Edit", () => code.edit((editor) => editor.focus()), { class: "quiet" }),
        model() === "awaited" && h("span.muted", {}, "Loading the simulator…"),
        h("a", { href: `${playground}#${fragment(deep[0])}`, target: "_blank", rel: "noopener" }, "Open in playground"),
      ),
    ];
  };
  return { draw };
}
