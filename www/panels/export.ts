// The chosen hints as code for real toolchains.

import type { Diagnostic, Export } from "../engine/index.ts";
import { loadTools, type Tools } from "../engine/tools.ts";
import { diagnosticsOf, type Run } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { download } from "../ui/download.ts";
import { button, caption, card, failure, prose } from "../ui/parts.ts";
import { codeBlock } from "../views/code.ts";
import type { Panel } from "../views/panels.ts";

export async function create(): Promise<Panel> {
  const tools = await loadTools();
  return (session) => exportPanel(session, tools);
}

function exportPanel(session: Session, tools: Tools): () => Child {
  let made: { run: Run; forms: Export[]; errors: Diagnostic[] } | undefined;
  let chosen: Export["form"] | undefined;
  let copied: string | undefined;

  const make = (run: Run): NonNullable<typeof made> => {
    try {
      return { run, forms: tools.exports(run.job), errors: [] };
    } catch (error) {
      return { run, forms: [], errors: diagnosticsOf(error) };
    }
  };
  const choose = (form: Export["form"]): void => {
    chosen = form;
    session.changed();
  };
  const copy = async (code: string): Promise<void> => {
    try {
      await navigator.clipboard.writeText(code);
      copied = code;
      session.changed();
    } catch {
      session.tell("The browser did not allow copying. Select the code, or download it.");
    }
  };

  return () => {
    if (made?.run !== session.run) made = make(session.run);
    const { forms, errors } = made;
    const shown = forms.find(({ form }) => form === chosen) ?? forms.find(({ code }) => code) ?? forms[0];
    if (!shown) return card("export", "Take it home", undefined, failure(errors));
    const { code, notes, file_name: fileName, title } = shown;
    const choices = forms.map((one) =>
      button(one.title, () => choose(one.form), { class: !one.code && "lacking", "aria-pressed": one === shown }),
    );
    return card(
      "export",
      "Take it home",
      code && [
        button(copied === code ? "Copied" : "Copy", () => copy(code)),
        button(`Download ${fileName}`, () => download(fileName, code)),
      ],
      h("div.choices", { role: "group", "aria-label": "Form" }, choices),
      notes.map((note) => caption(prose(note))),
      code ? codeBlock(code, {}, title) : notes.length === 0 && caption("Choose a hint, and its code appears here."),
    );
  };
}
