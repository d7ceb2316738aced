// The question that a bundled example answers.

import type { Engine, Example } from "../engine/index.ts";
import { type Pattern, samePattern } from "../state/document.ts";
import { attachment } from "../state/files.ts";
import { attempt, type Run } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { prose } from "../ui/parts.ts";

/** By the function that lists them, as a snapshot's stand-in knows only its own. */
const galleries = new WeakMap<Engine["examples"], Example[]>();

export function examples(engine: Engine): Example[] {
  const gallery = galleries.get(engine.examples) ?? engine.examples();
  galleries.set(engine.examples, gallery);
  return gallery;
}

/** Its text, with the files that it includes. */
export function patternOfExample({ source, files }: Example): Pattern {
  const attached = Object.entries(files).map(([name, text]) => attachment(name, text));
  return { source, files: attached.length > 0 ? attached : undefined };
}

export function findExample(engine: Engine, id: string): Example {
  const example = examples(engine).find((other) => other.id === id);
  if (!example) throw new Error(`There is no example called \`${id}\`.`);
  return example;
}

/** Asking the model compiles several patterns, so it is asked once for each run. */
const verdicts = new WeakMap<Run, boolean>();

function answerHolds({ engine, run, shown }: Session, example: Example): boolean {
  // A text that is half typed is judged by the last one that ran.
  const judged = run.phase === "failed" ? (shown ?? run) : run;
  if (!verdicts.has(judged)) {
    const isUntouched = samePattern(judged.pattern, patternOfExample(example));
    verdicts.set(judged, isUntouched || attempt(() => engine.answerHolds(example.id, judged.job)) === true);
  }
  return verdicts.get(judged) === true;
}

export function question(session: Session, id: string | null | undefined): Child {
  const example = examples(session.engine).find((other) => other.id === id);
  if (!example) return undefined;
  const answer = example.answer.join(" ");
  return h(
    "div.question",
    {},
    h("b", {}, prose(example.question)),
    answerHolds(session, example)
      ? h("p", {}, prose(answer))
      : h(
          "p.withdrawn",
          { "data-room": answer },
          h("span", {}, "The example's answer may not hold after your changes."),
        ),
  );
}
