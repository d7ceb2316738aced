// The answer in a sentence, and how far to trust it.

import { measured } from "../charts/baseline.ts";
import type { Answer } from "../engine/index.ts";
import { attempt, type Run } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { percent, time } from "../ui/format.ts";
import { button, prose } from "../ui/parts.ts";
import { tip } from "../ui/tooltip.ts";

const MARGIN = "The real time lies this close to the prediction nine times in ten, for such a kernel on this device.";
const SO_FAR = "The charts count only the part that has run, which may be a warm-up or have cold caches.";

/** Comparing two patterns means compiling both, so an answer is worded once for each report. */
const answers = new WeakMap<object, { other: object | undefined; answer: Answer | undefined }>();

/** Pasting another kernel is not a change to this one. */
function related(a: Run, b: Run): boolean {
  const within = (some: Run, all: Run): boolean =>
    some.outline.buffers.every(({ name }) => all.outline.buffers.some((other) => other.name === name));
  return within(a, b) || within(b, a);
}

function answerOf({ engine, shown, baseline, earlier, run }: Session): Answer | undefined {
  const report = shown?.report;
  if (!report || !shown.settled) return undefined;
  const against = baseline ?? (earlier && related(earlier, shown) ? earlier : undefined);
  const other = shown === run && against !== shown && against?.settled ? against.report : undefined;
  const known = answers.get(report);
  if (known && known.other === other) return known.answer;
  const answer = attempt(() => engine.answer(shown.job, report, other && against?.job, other));
  answers.set(report, { other, answer });
  return answer;
}

function badge(kind: string, label: string, meaning: string): Child {
  return h(`span.badge.${kind}`, tip({ meaning }), label);
}

/** The labels that every result carries, wherever it is shown. */
function labels(session: Session, { report, sampled, device }: Run): Child {
  const unfinished = report !== undefined && report.progress < 1;
  return [
    session.stale && badge("warning", "Stale", "These figures are from the last text that ran."),
    sampled
      ? badge("plain", "Estimate", "From a sample of the kernel's work. The exact run replaces it when it ends.")
      : unfinished && badge("plain", "So far", SO_FAR),
    report?.what_if &&
      badge("warning", "What-if", `${device?.name} lacks a hint used here, so no real code can do this.`),
  ];
}

function waiting({ phase, pattern, report }: Run): string {
  if (!pattern.source.trim()) return "Paste a kernel, or open an example.";
  if (phase === "failed") return "No prediction yet.";
  const state = phase === "stopped" ? "Stopped." : "Simulating…";
  if (!report) return state;
  if (!report.forecast_ns) return `${state} The charts count only the part that has run so far.`;
  return `${state} If the kernel keeps its pace, it takes about ${time(report.forecast_ns)}.`;
}

/** Without its sentence it still holds the labels and the stop button, which no layout may leave out. */
export function answerView(session: Session, { worded = true, prompt = "" }): Child {
  const { run, shown, baseline } = session;
  const answer = answerOf(session);
  const running = run.phase === "running" || baseline?.phase === "running";
  const progress = run.report?.progress ?? 0;
  const beside = measured(session);
  const sentence = answer && [
    h(
      "span.verdict",
      {},
      h("b.time", {}, answer.time),
      h("span.margin", tip({ meaning: MARGIN }), ` ${answer.margin}`),
      ` on ${shown?.device?.name}, limited by ${answer.limit}. `,
    ),
    answer.change &&
      h(
        "span.change",
        { class: answer.verdict },
        `${answer.change}, against ${baseline ? "the baseline's " : ""}${answer.against}. `,
      ),
    beside &&
      h("span.measured", { class: beside.total?.beyond_margin.includes("time_ns") && "worse" }, prose(beside.summary)),
  ];
  const stoppedEarly = (run.phase === "stopped" && `Stopped at ${percent(progress)}`) || (run.crashed && "Failed");
  return h(
    "div.answer",
    { class: session.stale && "stale" },
    worded &&
      h("p.sentence", { role: "status", "aria-busy": running }, sentence ?? h("span.verdict", {}, waiting(run))),
    session.stale &&
      run.phase === "failed" &&
      h("p.muted", {}, "The text does not run, so these are its last good figures."),
    worded &&
      beside &&
      beside.notes.length > 0 &&
      h(
        "details.notes",
        {},
        h("summary", {}, "Where they differ, and why"),
        beside.notes.map((note) => h("p.muted", {}, prose(note))),
      ),
    prompt && answer && !answer.change && !beside && run.phase === "done" && h("p.muted", {}, prompt),
    h(
      "div.status",
      {},
      shown && labels(session, shown),
      running &&
        h(
          "span.running",
          {},
          h("progress", { max: 1, value: progress, "aria-label": "Progress of the exact run" }),
          run.sampled && h("span.muted", {}, `refining, ${percent(progress)}`),
          button("Stop", () => session.stop()),
        ),
      !running && stoppedEarly && [h("span.muted", {}, stoppedEarly), button("Run again", () => session.restart())],
      !running &&
        !stoppedEarly &&
        baseline?.phase === "stopped" &&
        button("Finish the baseline", () => session.restart()),
    ),
  );
}

export function baselineButtons(session: Session): Child {
  const { baseline, run } = session;
  const pin = button(baseline ? "Pin again" : "Pin as baseline", () => session.pin(), {
    disabled: run.phase === "failed",
  });
  const { profile } = session.doc.now;
  if (profile) return [pin, button(`Remove ${profile.name}`, () => session.unpin(), { class: "set" })];
  if (!baseline) return pin;
  const what = [
    baseline.phase === "failed" ? "does not run" : baseline.device?.name,
    ...baseline.outline.buffers.flatMap(({ name, hints }) => (hints.length > 0 ? `${name}: ${hints.join(", ")}` : [])),
  ];
  const caveat = baseline.report?.what_if ? " (what-if)" : baseline.report?.estimated ? " (estimate)" : "";
  return [
    baseline !== run && pin,
    button(`Unpin baseline${caveat}`, () => session.unpin(), {
      class: "set",
      ...tip({ meaning: `The baseline: ${what.join("; ")}.` }),
    }),
  ];
}
