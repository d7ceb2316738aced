// The colours of the language's tokens in the editor.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";
import { TOKENS } from "../ui/syntax.ts";

const TAGS = { comment: tags.comment, literal: tags.literal, keyword: tags.keyword, type: tags.typeName };
const ANCHORED = Object.entries(TOKENS).map(([kind, token]) => [kind, new RegExp(`^(?:${token.source})`)] as const);

export const language: Extension = [
  StreamLanguage.define({
    startState: () => ({ inComment: false }),
    token(stream, state): string | null {
      if (state.inComment || stream.match("/*")) {
        state.inComment = !stream.match(/^.*?\*\//);
        if (state.inComment) stream.skipToEnd();
        return "comment";
      }
      const kind = ANCHORED.find(([, token]) => stream.match(token))?.[0];
      if (!kind && !stream.match(/^\w+/)) stream.next();
      return kind ?? null;
    },
    tokenTable: TAGS,
    languageData: { commentTokens: { line: "//" } },
  }),
  syntaxHighlighting(HighlightStyle.define(Object.entries(TAGS).map(([kind, tag]) => ({ tag, class: kind })))),
];
