// The question that a bundled example answers.

import type { Engine, Example } from "../engine/index.ts";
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

export function findExample(engine: Engine, id: string): Example {
  const example = examples(engine).find((other) => other.id === id);
  if (!example) throw new Error(`There is no example called \`${id}\`.`);
  return example;
}

export function question(session: Session, id: string | null | undefined): Child {
  const example = examples(session.engine).find((other) => other.id === id);
  return (
    example && h("div.question", {}, h("b", {}, prose(example.question)), h("p", {}, prose(example.answer.join(" "))))
  );
}
