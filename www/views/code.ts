// The pattern's text: a plain block at first, and the editor once somebody wants to edit.

import type { Editor, TakePaste } from "../editor/editor.ts";
import type { Diagnostic } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { highlight } from "../ui/syntax.ts";

/** One character of a code block, in pixels. */
const CELL = { width: 7.8, height: 20 };

export function codeBlock(source: string, props: Record<string, unknown> = {}, label = "Pattern"): Child {
  return h("pre.code", { tabindex: 0, role: "group", "aria-label": label, ...props }, h("div", {}, highlight(source)));
}

export class CodeView {
  readonly #session: Session;
  readonly #root: ShadowRoot;
  readonly #takePaste: TakePaste | undefined;
  #editor: Editor | undefined;

  constructor(session: Session, root: ShadowRoot, takePaste?: TakePaste) {
    this.#session = session;
    this.#root = root;
    this.#takePaste = takePaste;
  }

  get editing(): boolean {
    return this.#editor !== undefined;
  }

  /** Loads the editor. `then` runs once it is on show. */
  async edit(then?: (editor: Editor) => void): Promise<void> {
    try {
      const { Editor } = await import("../editor/editor.ts");
      this.#editor ??= new Editor(this.#session, this.#root, this.#takePaste);
    } catch {
      return this.#session.tell("The editor could not be loaded. Check the connection and try again.");
    }
    const editor = this.#editor;
    this.#session.changed();
    queueMicrotask(() => then?.(editor));
  }

  reveal(diagnostic: Diagnostic): void {
    this.#session.look({ file: diagnostic.file ?? undefined });
    void this.edit((editor) => editor.reveal(diagnostic));
  }

  /** Brings the editor up to date with the session. */
  sync(): void {
    this.#editor?.sync();
  }

  draw(editable: boolean): Child {
    if (editable && this.#editor) return h("div.editor", {}, this.#editor.dom);
    const onclick = ({ clientX, clientY, currentTarget }: MouseEvent): void => {
      // Selecting text to copy it is not an edit.
      if (String(getSelection())) return;
      const { left, top } = (currentTarget as Element).firstElementChild?.getBoundingClientRect() ?? new DOMRect();
      const line = Math.max(0, Math.floor((clientY - top) / CELL.height));
      const column = Math.max(0, Math.round((clientX - left) / CELL.width));
      void this.edit((editor) => editor.focusAt(line, column));
    };
    return codeBlock(this.#session.text, editable ? { class: "editable", onclick } : {});
  }
}
