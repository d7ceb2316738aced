// The compact layout: the panels that the author asked for, one under another.

import { hitChart } from "../charts/hits.ts";
import { latencyChart } from "../charts/latency.ts";
import { memoryChart } from "../charts/memory.ts";
import { scopeOf } from "../charts/scope.ts";
import { base } from "../home.ts";
import { encodeLink } from "../state/link.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { button } from "../ui/parts.ts";
import { answerView } from "./answer.ts";
import { CodeView } from "./code.ts";
import { devicePicker, trustBadge } from "./device.ts";
import { hintControls } from "./hints.ts";
import type { Layout } from "./layout.ts";
import { lazyPanels, PANELS, type PanelId } from "./panels.ts";
import { notice, problems } from "./problems.ts";
import { question } from "./question.ts";
import { sliders } from "./sliders.ts";
import { listenForUndo } from "./undo.ts";

const DEFAULT_PANELS = "code hints answer hits";

const words = (text: string | null): string[] => text?.match(/[^\s,]+/g) ?? [];

/** Packing a link takes a moment, so the address follows the state a little behind. */
function linkKeeper(session: Session): () => string {
  let packed = "";
  let fragment = "";
  return () => {
    const { shared } = session;
    const state = JSON.stringify(shared);
    if (state !== packed) {
      packed = state;
      void encodeLink(shared)
        .catch(() => "")
        .then((link) => {
          if (packed === state) fragment = link;
          session.changed();
        });
    }
    return fragment;
  };
}

export function embedLayout(session: Session, root: ShadowRoot): Layout {
  const { host } = root;
  const code = new CodeView(session, root);
  const hints = hintControls(session);
  const constants = sliders(session);
  const panel = lazyPanels(session, root);
  const fragment = linkKeeper(session);
  listenForUndo(session, root);
  let device: (() => Child) | undefined;

  const draw = (): Child => {
    const wanted = new Set(words(host.getAttribute("panels") ?? DEFAULT_PANELS));
    const editable = wanted.has("code") && !host.hasAttribute("readonly");
    const playground = host.getAttribute("playground") ?? `${base}index.html`;
    const scope = scopeOf(session);
    session.setExplain(wanted.has("why"));
    code.sync();
    if (wanted.has("device")) device ??= devicePicker(session);
    return [
      wanted.has("question") && question(session, host.getAttribute("example")),
      wanted.has("code") && code.draw(editable),
      notice(session),
      problems(session, editable ? (span) => code.reveal(span) : undefined),
      h(
        "div.controls",
        {},
        wanted.has("device") && device?.(),
        wanted.has("hints") && hints(),
        (wanted.has("sliders") || host.hasAttribute("sliders")) && constants(words(host.getAttribute("sliders"))),
      ),
      answerView(session, {
        worded: wanted.has("answer"),
        prompt: wanted.has("hints") ? "Change a hint to see what it does." : "",
      }),
      h(
        "div.results",
        { class: session.stale && "stale" },
        scope && [
          wanted.has("memory") && memoryChart(session, scope),
          wanted.has("hits") && hitChart(scope),
          wanted.has("latency") && latencyChart(scope),
        ],
        (Object.keys(PANELS) as PanelId[]).map((id) => wanted.has(id) && panel(id)),
      ),
      h(
        "div.foot",
        {},
        !wanted.has("device") && trustBadge(session, session.device),
        editable && !code.editing && button("Edit", () => code.edit((editor) => editor.focus()), { class: "quiet" }),
        h("a", { href: `${playground}#${fragment()}`, target: "_blank", rel: "noopener" }, "Open in playground"),
      ),
    ];
  };
  return { draw };
}
