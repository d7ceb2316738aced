// Gathers keystrokes into the bursts that one undo takes back.

import type { ViewUpdate } from "@codemirror/view";
import type { Gesture } from "../state/document.ts";

const PAUSE_MS = 500;

export class Typing {
  #burst: { gesture: Gesture; time: number; cursor: number } | undefined;

  /** A burst ends with a pause, a move of the cursor, or any change that is not a keystroke. */
  gestureOf({ transactions, startState, state, view }: ViewUpdate): Gesture | undefined {
    const typed = transactions.every((one) => one.isUserEvent("input.type") || one.isUserEvent("delete"));
    const { empty, head } = startState.selection.main;
    const time = performance.now();
    const last = this.#burst;
    const goesOn = last && (view.composing || (empty && head === last.cursor && time - last.time < PAUSE_MS));
    const gesture = goesOn ? last.gesture : Symbol();
    this.#burst = typed ? { gesture, time, cursor: state.selection.main.head } : undefined;
    return this.#burst?.gesture;
  }

  interrupt(): void {
    this.#burst = undefined;
  }
}
