// The CodeMirror editor. The document owns the text and its history: typing is passed up to it, and its changes come back down.

import { defaultKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { setDiagnostics, type Diagnostic as Underline } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder, type ViewUpdate } from "@codemirror/view";
import type { Diagnostic, Span } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { difference } from "../state/text.ts";
import styles from "../styles/editor.css?inline";
import { adopt } from "../ui/dom.ts";
import { accessGutter, accessMarks, showAccesses } from "./gutter.ts";
import { help } from "./help.ts";
import { language } from "./language.ts";
import { Typing } from "./typing.ts";

const EMPTY = "Paste a CUDA or Ascend C kernel here. One click then writes its buffers and its launch.";

export class Editor {
  readonly #session: Session;
  readonly #view: EditorView;
  /** What the editor last showed, so that it redraws only what has changed. */
  #source: string;
  #opened: number;
  #marked: unknown[] = [];
  readonly #typing = new Typing();

  constructor(session: Session, root: ShadowRoot) {
    adopt(root, styles);
    this.#session = session;
    this.#source = session.source;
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

  sync(): void {
    const { source, run, access, stale } = this.#session;
    this.#syncText();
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

  #syncText(): void {
    const { source, opened } = this.#session;
    const before = this.#source;
    this.#source = source;
    if (opened !== this.#opened) {
      this.#opened = opened;
      this.#marked = [];
      this.#view.setState(this.#freshState());
      this.#view.scrollDOM.scrollTo(0, 0);
    } else if (source !== before) {
      // One small change leaves the cursor and the scroll position alone. Undo in the editor leads to the place.
      const changes = difference(before, source);
      const follow = { selection: { anchor: changes.from + changes.insert.length }, scrollIntoView: true };
      this.#typing.interrupt();
      this.#view.dispatch({ changes, ...(this.#view.hasFocus && follow) });
    }
  }

  #freshState(): EditorState {
    return EditorState.create({ doc: this.#source, extensions: this.#extensions() });
  }

  #passUp(update: ViewUpdate): void {
    const source = update.docChanged ? update.state.doc.toString() : this.#source;
    if (source === this.#source) return;
    this.#source = source;
    this.#session.change({ source }, this.#typing.gestureOf(update));
  }

  /** The browser's own Undo and Redo, as in its Edit menu. */
  #onBeforeInput({ inputType }: InputEvent): boolean {
    if (inputType === "historyUndo") this.#session.undo();
    if (inputType === "historyRedo") this.#session.redo();
    return inputType.startsWith("history");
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
      highlightSpecialChars(),
      bracketMatching(),
      placeholder(EMPTY),
      keymap.of(defaultKeymap),
      language,
      help(session),
      EditorView.contentAttributes.of({ "aria-label": "Pattern", tabindex: "0" }),
      EditorView.domEventHandlers({ beforeinput: (event) => this.#onBeforeInput(event) }),
      EditorView.updateListener.of((update) => this.#passUp(update)),
    ];
  }
}
