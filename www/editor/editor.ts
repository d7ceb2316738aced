// The CodeMirror editor. The document owns the text and its history: typing is passed up to it, and its changes come back down.

import { defaultKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension, type StateEffect } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder, type ViewUpdate } from "@codemirror/view";
import type { Diagnostic, Span } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { difference } from "../state/text.ts";
import styles from "../styles/editor.css?inline";
import { adopt } from "../ui/dom.ts";
import { accessGutter, accessMarks, showAccesses } from "./gutter.ts";
import { help } from "./help.ts";
import { language } from "./language.ts";
import { rangeOf, underlines } from "./marks.ts";
import { Typing } from "./typing.ts";

const EMPTY = "Paste a CUDA, Ascend C or PTX kernel here. One click then writes its buffers and its launch.";

/** Returns true if it has dealt with the text that is pasted over the selection. */
export type TakePaste = (text: string, from: number, to: number) => boolean;

export class Editor {
  readonly #session: Session;
  readonly #takePaste: TakePaste | undefined;
  readonly #view: EditorView;
  readonly #typing = new Typing();
  /** What the editor last showed, so that it redraws only what has changed. */
  #text: string;
  #file: string | null;
  #opened: number;
  #marked: unknown[] = [];
  /** Where the reader was in each of the document's other texts. */
  readonly #scrolls = new Map<string | null, StateEffect<unknown>>();

  constructor(session: Session, root: ShadowRoot, takePaste?: TakePaste) {
    adopt(root, styles);
    this.#session = session;
    this.#takePaste = takePaste;
    this.#text = session.text;
    this.#file = session.file?.name ?? null;
    this.#opened = session.opened;
    this.#view = new EditorView({ root, state: this.#freshState() });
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

  reveal(diagnostic: Diagnostic): void {
    this.select(rangeOf(diagnostic, this.#view.state.doc));
  }

  sync(): void {
    const { text, file, opened } = this.#session;
    const name = file?.name ?? null;
    if (opened !== this.#opened || name !== this.#file) this.#turnTo(name);
    else if (text !== this.#text) this.#patch(text);
    this.#mark();
  }

  /** Shows another text. A file opens at its first access, and later where it was left. */
  #turnTo(file: string | null): void {
    const { text, opened } = this.#session;
    this.#scrolls.set(this.#file, this.#view.scrollSnapshot());
    if (opened !== this.#opened) this.#scrolls.clear();
    [this.#text, this.#file, this.#opened, this.#marked] = [text, file, opened, []];
    this.#typing.interrupt();
    this.#view.setState(this.#freshState());
    const first = accessMarks(this.#session, this.#session.shown?.report, this.#view.state.doc).iter();
    const start = file && first.value ? first.from : 0;
    this.#view.dispatch({
      effects: this.#scrolls.get(file) ?? EditorView.scrollIntoView(start, { y: "start", yMargin: 60 }),
    });
  }

  /** One small change leaves the cursor and the scroll position alone. Undo in the editor leads to the place. */
  #patch(text: string): void {
    const changes = difference(this.#text, text);
    const follow = { selection: { anchor: changes.from + changes.insert.length }, scrollIntoView: true };
    this.#text = text;
    this.#typing.interrupt();
    this.#view.dispatch({ changes, ...(this.#view.hasFocus && follow) });
  }

  #mark(): void {
    const { source, run, access, stale } = this.#session;
    // Until the new text has run, the old marks stay, and move with the text.
    if (!run.report && run.phase === "running") return;
    const marks = [run.report, run.diagnostics, access, stale];
    if (marks.every((mark, index) => mark === this.#marked[index])) return;
    this.#marked = marks;
    const { state } = this.#view;
    const faults = source.trim() ? underlines(run.diagnostics, this.#file, state.doc) : [];
    this.#view.dispatch(setDiagnostics(state, faults), {
      effects: showAccesses.of(accessMarks(this.#session, run.report, state.doc)),
    });
  }

  #freshState(): EditorState {
    return EditorState.create({ doc: this.#text, extensions: this.#extensions() });
  }

  #passUp(update: ViewUpdate): void {
    const text = update.docChanged ? update.state.doc.toString() : this.#text;
    if (text === this.#text) return;
    this.#text = text;
    this.#session.write(text, this.#typing.gestureOf(update));
  }

  #onPaste({ clipboardData }: ClipboardEvent): boolean {
    const { from, to } = this.#view.state.selection.main;
    return this.#takePaste?.(clipboardData?.getData("text/plain") ?? "", from, to) ?? false;
  }

  /** The browser's own Undo and Redo, as in its Edit menu. */
  #onBeforeInput({ inputType }: InputEvent): boolean {
    if (inputType === "historyUndo") this.#session.undo();
    if (inputType === "historyRedo") this.#session.redo();
    return inputType.startsWith("history");
  }

  #extensions(): Extension {
    const session = this.#session;
    return [
      lineNumbers(),
      EditorView.lineWrapping,
      accessGutter,
      highlightSpecialChars(),
      bracketMatching(),
      this.#file ? [] : placeholder(EMPTY),
      keymap.of(defaultKeymap),
      language(this.#file),
      help(session),
      EditorView.contentAttributes.of({ "aria-label": this.#file ?? "Pattern", tabindex: "0" }),
      EditorView.domEventHandlers({
        beforeinput: (event) => this.#onBeforeInput(event),
        paste: (event) => this.#onPaste(event),
      }),
      EditorView.updateListener.of((update) => this.#passUp(update)),
    ];
  }
}
