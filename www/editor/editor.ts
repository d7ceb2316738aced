// The CodeMirror editor. The session owns the text: typing is passed up to it, and its changes come back down.

import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { setDiagnostics, type Diagnostic as Underline } from "@codemirror/lint";
import { type ChangeSpec, EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import type { Diagnostic, Span } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import styles from "../styles/editor.css?inline";
import { adopt } from "../ui/dom.ts";
import { accessGutter, accessMarks, showAccesses } from "./gutter.ts";
import { help } from "./help.ts";
import { language } from "./language.ts";

const EMPTY = "Paste a CUDA or Ascend C kernel here. One click then writes its buffers and its launch.";

/** The one replacement that turns `before` into `after`, so that the cursor and the scroll position stay put. */
function difference(before: string, after: string): ChangeSpec {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}

export class Editor {
  readonly #session: Session;
  readonly #view: EditorView;
  /** What the editor last showed, so that it redraws only what has changed. */
  #source: string;
  #marked: unknown[] = [];

  constructor(session: Session, root: ShadowRoot) {
    adopt(root, styles);
    this.#session = session;
    this.#source = session.source;
    this.#view = new EditorView({
      root,
      state: EditorState.create({ doc: this.#source, extensions: this.#extensions() }),
    });
  }

  get dom(): HTMLElement {
    return this.#view.dom;
  }

  focus(): void {
    this.#view.focus();
  }

  /** Both are counted from 0, and may lie beyond the text. */
  focusAt(line: number, column: number): void {
    const { doc } = this.#view.state;
    const { from, to } = doc.line(Math.min(line + 1, doc.lines));
    const at = Math.min(from + column, to);
    this.select({ start: at, end: at });
  }

  select({ start, end }: Span): void {
    this.#view.dispatch({ selection: { anchor: start, head: end }, scrollIntoView: true });
    this.focus();
  }

  sync(): void {
    const { source, run, access, stale } = this.#session;
    if (source !== this.#source) {
      const changes = difference(this.#source, source);
      this.#source = source;
      this.#view.dispatch({ changes, annotations: isolateHistory.of("full") });
    }
    // Until the new text has run, the old marks stay, and move with the text.
    if (!run.report && run.phase === "running") return;
    const marks = [run.report, run.diagnostics, access, stale];
    if (marks.every((mark, index) => mark === this.#marked[index])) return;
    this.#marked = marks;
    const underlines = source.trim() ? run.diagnostics.flatMap((diagnostic) => this.#underline(diagnostic)) : [];
    this.#view.dispatch(setDiagnostics(this.#view.state, underlines), {
      effects: showAccesses.of(accessMarks(this.#session)),
    });
  }

  #underline({ span, file, severity, message, help }: Diagnostic): Underline[] {
    if (!span || file) return [];
    const text = `${message}${help ? `\n${help}` : ""}`;
    const [from = 0, to = 0] = [span.start, span.end].map((at) => Math.min(at, this.#source.length));
    return [{ from, to, severity: severity === "note" ? "info" : severity, message: text }];
  }

  #extensions(): Extension {
    const session = this.#session;
    return [
      lineNumbers(),
      EditorView.lineWrapping,
      accessGutter,
      history(),
      highlightSpecialChars(),
      bracketMatching(),
      placeholder(EMPTY),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      language,
      help(session),
      EditorView.contentAttributes.of({ "aria-label": "Pattern", tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        const source = docChanged ? state.doc.toString() : this.#source;
        if (source === this.#source) return;
        this.#source = source;
        session.change({ source });
      }),
    ];
  }
}
