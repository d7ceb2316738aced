// The search for better hints, and its ranked suggestions.

import type { Advice, Suggestion } from "../engine/index.ts";
import { loadTools, type Tools } from "../engine/tools.ts";
import { type Pattern, samePattern } from "../state/document.ts";
import { applyEdits, type Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { percent, time } from "../ui/format.ts";
import { bar, button, caption, card, failure, prose } from "../ui/parts.ts";
import type { Panel } from "../views/panels.ts";
import { Task } from "./task.ts";

interface Found {
  advice: Advice;
  /** The pattern that was searched, then that pattern with each suggestion applied. */
  patterns: Pattern[];
}

export async function create(): Promise<Panel> {
  const tools = await loadTools();
  return (session) => advicePanel(session, tools);
}

function advicePanel(session: Session, tools: Tools): () => Child {
  const task = new Task(session);
  let found: Found | undefined;

  const search = async (job: Session["run"]["job"], signal: AbortSignal): Promise<void> => {
    const { pattern } = session.run;
    const onProgress = (progress: Task["progress"]): void => {
      task.progress = progress;
      session.changed();
    };
    const advice = await tools.advise(job, { signal, onProgress });
    const applied = advice.suggestions.map(({ edits }) => ({ ...pattern, source: applyEdits(pattern.source, edits) }));
    found = { advice, patterns: [pattern, ...applied] };
  };

  const item = (suggestion: Suggestion, pattern: Pattern, advice: Advice): Child => {
    const { label, gain, reason, time_ns: timeNs, within_error: withinError } = suggestion;
    const inUse = samePattern(pattern, session.run.pattern);
    return h(
      "li",
      {},
      h("div", {}, h("b", {}, prose(label)), h("p.muted", {}, prose(reason))),
      h(
        "div.gain",
        {},
        h("b", { class: !withinError && "better" }, `${percent(gain)} faster`),
        bar(timeNs / advice.default_time_ns, "var(--muted)", 1),
        h("small.muted", {}, `${time(timeNs)}, from ${time(advice.default_time_ns)}`),
        withinError && h("small.muted", {}, "within the model's error"),
      ),
      button(inUse ? "In use" : "Apply", () => session.change(pattern), { class: "primary", disabled: inUse }),
    );
  };

  return () => {
    // Applying a suggestion does not call for a new search.
    const current = found?.patterns.some((pattern) => samePattern(pattern, session.run.pattern)) ? found : undefined;
    const wanted = !current || (current.advice.estimated && session.run.exact);
    if (wanted) task.follow([], search);
    const searching = session.run.phase === "failed" ? "Fix the pattern first." : "Trying this device's real hints…";
    return card(
      "advice",
      "Best hints",
      wanted && task.controls("Search for hints"),
      current
        ? [
            h("p.summary", {}, prose(current.advice.summary)),
            h(
              "ol.suggestions",
              {},
              current.advice.suggestions.map((one, index) =>
                item(one, current.patterns[index + 1] as Pattern, current.advice),
              ),
            ),
            caption(
              `From ${current.advice.runs} ${current.advice.estimated ? "estimated " : ""}runs, against no hints at all. `,
              `The model's error in time is taken as ${percent(current.advice.model_error)} on this device.`,
            ),
          ]
        : task.failure.length > 0
          ? failure(task.failure)
          : h("p.empty", {}, task.state === "stopped" ? "Stopped." : searching),
    );
  };
}
