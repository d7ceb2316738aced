// The colours of tokens in the editor: a pattern's, those of PTX within it or in a file, and a Triton source's.

import { HighlightStyle, StreamLanguage, type StringStream, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";
import { PTX_TOKENS, PYTHON_TOKENS, TOKENS } from "../ui/syntax.ts";

const TAGS = { comment: tags.comment, literal: tags.literal, keyword: tags.keyword, type: tags.typeName };
const COLOURS = HighlightStyle.define(Object.entries(TAGS).map(([kind, tag]) => ({ tag, class: kind })));

/** Each line is judged alone, so that the colours are right at once anywhere in a module of megabytes. */
const PTX_LINE = /^\s*(?:\.[a-z]|@!?%?\w|\$\w+:|ret;|bra\s|[a-z][a-z0-9]*(?:\.[\w:]+)+(?:\s+[%[{$\w]|;|\s*$))/;

type Tokenizer = (stream: StringStream) => string | null;

function tokenizer(tokens: Record<string, RegExp>): Tokenizer {
  const anchored = Object.entries(tokens).map(([kind, token]) => [kind, new RegExp(`^(?:${token.source})`)] as const);
  return (stream) => {
    const kind = anchored.find(([, token]) => stream.match(token))?.[0];
    if (!kind && !stream.match(/^\w+/)) stream.next();
    return kind ?? null;
  };
}

const [cpp, ptx, python] = [TOKENS, PTX_TOKENS, PYTHON_TOKENS].map(tokenizer);

const PATTERN = StreamLanguage.define({
  startState: () => ({ inComment: false, inPtx: false }),
  token(stream, state): string | null {
    if (stream.sol()) state.inPtx = PTX_LINE.test(stream.string);
    if (state.inComment || stream.match("/*")) {
      state.inComment = !stream.match(/^.*?\*\//);
      if (state.inComment) stream.skipToEnd();
      return "comment";
    }
    return state.inPtx ? ptx(stream) : cpp(stream);
  },
  tokenTable: TAGS,
  languageData: { commentTokens: { line: "//" } },
});

const PYTHON = StreamLanguage.define({
  token: python,
  tokenTable: TAGS,
  languageData: { commentTokens: { line: "#" } },
});

/** For a file of this name, or for the pattern. */
export function language(file: string | null): Extension {
  return [file?.endsWith(".py") ? PYTHON : PATTERN, syntaxHighlighting(COLOURS)];
}
