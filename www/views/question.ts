// The question that a bundled example answers.

import type { Engine, Example } from "../engine/index.ts";
import { attempt, type Run } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { button, prose } from "../ui/parts.ts";

/** By the function that lists them, as a snapshot's stand-in knows only its own. */
const galleries = new WeakMap<Engine["examples"], Example[]>();

export function examples(engine: Engine): Example[] {
  const gallery = galleries.get(engine.examples) ?? engine.examples();
  galleries.set(engine.examples, gallery);
  return gallery;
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
  const { source, deviceFile } = judged.pattern;
  if (source === example.source && deviceFile === undefined) return true;
  if (!verdicts.has(judged)) verdicts.set(judged, attempt(() => engine.answerHolds(example.id, judged.job)) ?? false);
  return verdicts.get(judged) === true;
}

export function question(session: Session, id: string | null | undefined): Child {
  const example = examples(session.engine).find((other) => other.id === id);
  if (!example) return undefined;
  const answer = example.answer.join(" ");
  const restore = (): void => session.change({ source: example.source, deviceFile: undefined });
  return h(
    "div.question",
    {},
    h("b", {}, prose(example.question)),
    answerHolds(session, example)
      ? h("p", {}, prose(answer))
      : h(
          "p.withdrawn",
          { "data-room": answer },
          h(
            "span",
            {},
            "The example's answer may not hold after your changes. ",
            button("Undo them", restore, { class: "quiet" }),
          ),
        ),
  );
}
