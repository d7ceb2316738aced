// The search for better hints and constants, and its ranked suggestions.

import type { Advice, Suggestion } from "../engine/index.ts";
import { loadTools, type Tools } from "../engine/tools.ts";
import { type Pattern, samePattern } from "../state/document.ts";
import { attachment, withFiles } from "../state/files.ts";
import { applyEdits, type Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { margin, percent, time } from "../ui/format.ts";
import { bar, button, caption, card, failure, prose } from "../ui/parts.ts";
import type { Panel } from "../views/panels.ts";
import { Task } from "./task.ts";

/** An unrolled kernel can have hundreds of accesses to one buffer. */
const MOST_LINES = 6;

interface Found {
  advice: Advice;
  /** The pattern that was searched, and the constants that were tuned. */
  pattern: Pattern;
  tuned: string;
  /** That pattern with each suggestion applied. */
  applied: Pattern[];
}

export async function create(): Promise<Panel> {
  const tools = await loadTools();
  return (session) => advicePanel(session, tools);
}

function applying(pattern: Pattern, { edits, files }: Suggestion): Pattern {
  const changed = Object.entries(files).map(([name, text]) => attachment(name, text));
  const source = applyEdits(pattern.source, edits);
  return { ...pattern, source, files: changed.length > 0 ? withFiles(pattern.files, changed) : pattern.files };
}

function advicePanel(session: Session, tools: Tools): () => Child {
  const task = new Task(session);
  const offered = new Set<string>();
  let found: Found | undefined;

  const search = (constants: string[]) => async (job: Session["run"]["job"], signal: AbortSignal) => {
    const { pattern } = session.run;
    const onProgress = (progress: Task["progress"]): void => {
      task.progress = progress;
      session.changed();
    };
    const tunings = constants.map((constant) => ({ constant, values: [] }));
    const advice = await tools.advise(job, tunings, { signal, onProgress });
    const applied = advice.suggestions.map((suggestion) => applying(pattern, suggestion));
    found = { advice, pattern, tuned: constants.join(), applied };
  };

  const offer = (name: string): Child => {
    const toggle = (): void => {
      if (!offered.delete(name)) offered.add(name);
      session.changed();
    };
    return button(name, toggle, { class: "mono", "aria-pressed": offered.has(name), "aria-label": `Tune ${name}` });
  };

  return () => {
    const { pattern, outline, exact, phase } = session.run;
    const constants = outline.constants.filter(({ derived }) => !derived).map(({ name }) => name);
    const tuned = constants.filter((name) => offered.has(name));
    // Applying a suggestion does not call for a new search.
    const isCurrent = (one: Found): boolean =>
      one.tuned === tuned.join() && [one.pattern, ...one.applied].some((other) => samePattern(other, pattern));
    const current = found && isCurrent(found) ? found : undefined;
    const wanted = !current || (current.advice.estimated && exact);
    if (wanted) task.follow([tuned.join()], search(tuned));
    const searching = phase === "failed" ? "Fix the pattern first." : "Trying this device's real hints…";
    const waiting = (): Child =>
      task.failure.length > 0
        ? failure(task.failure)
        : h("p.empty", {}, task.state === "stopped" ? "Stopped." : searching);
    return card(
      "advice",
      "Best hints",
      wanted && task.controls("Search for hints"),
      current ? findings(session, current) : waiting(),
      constants.length > 0 &&
        h(
          "div.choices.tunings",
          { role: "group", "aria-label": "Constants to tune" },
          h("span.muted", {}, "Also tune a constant that leaves the result as it is:"),
          constants.map(offer),
        ),
    );
  };
}

function findings(session: Session, { advice, pattern, applied }: Found): Child {
  const isApplied = !samePattern(pattern, session.run.pattern);
  return [
    h("p.summary", {}, isApplied && h("b", {}, "Before you applied it: "), prose(advice.summary)),
    h(
      "ol.suggestions",
      {},
      advice.suggestions.map((suggestion, index) => item(session, advice, suggestion, applied[index] as Pattern)),
    ),
    caption(
      `From ${advice.runs} ${advice.estimated ? "estimated " : ""}runs, against the text that was searched. `,
      `Two runs share most of their error, so the margin of a difference is ${percent(advice.model_error)}.`,
    ),
  ];
}

function item(session: Session, advice: Advice, suggestion: Suggestion, pattern: Pattern): Child {
  const { label, effect, reason, caveats, lines, time_ns: timeNs, within_error: withinMargin } = suggestion;
  const inUse = samePattern(pattern, session.run.pattern);
  const line = ({ place, action }: Suggestion["lines"][number]): Child =>
    h("p", {}, `${place.file ? `${place.file}:` : "Line "}${place.line}: `, prose(action));
  return h(
    "li",
    {},
    h(
      "div",
      {},
      h("b", {}, prose(label)),
      h("p.muted", {}, prose([reason, ...caveats].join(" "))),
      h(
        "div.lines-to-change",
        {},
        lines.slice(0, MOST_LINES).map(line),
        lines.length > MOST_LINES && h("p.muted", {}, `And ${lines.length - MOST_LINES} more lines.`),
      ),
    ),
    h(
      "div.gain",
      {},
      h("b", { class: !withinMargin && "better" }, effect),
      bar(Math.min(1, timeNs / advice.written_time_ns), "var(--muted)", 1),
      h("small.muted", {}, `${time(timeNs)} ${margin(suggestion.time_margin)}, from ${time(advice.written_time_ns)}`),
      withinMargin && h("small.muted", {}, "within the margin"),
    ),
    button(inUse ? "In use" : "Apply", () => session.change(pattern), { class: "primary", disabled: inUse }),
  );
}
