// Enough of the language's lexical shape to colour it, for the editor and for plain code blocks alike.

import { type Child, h } from "./dom";

export const KEYWORDS: string[] = (
  "device buffer hint set const constexpr if else for while do switch case default break continue return struct " +
  "class template typename typedef using auto extern inline static sizeof volatile public private asm " +
  "__global__ __device__ __shared__ __aicore__ __restrict__ __gm__"
).split(" ");

const TYPE = "(?:u?(?:char|short|int|long)|float|double|half)[2-4]?|u?int\\d+_t|size_t|unsigned|void|bool|dim3";

/** Each kind is the class of its colour. A block comment matches up to the end of the text if it is open. */
export const TOKENS: Record<string, RegExp> = {
  comment: /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/,
  literal: /"[^"\n]*"|\b\d[\w.]*|\b[KMG]iB\b/,
  keyword: new RegExp(`#\\w+|\\b(?:${KEYWORDS.join("|")})\\b`),
  type: new RegExp(`\\b(?:${TYPE}|(?:Global|Local)Tensor)\\b`),
};

/** Directives and instructions are keywords, and registers take the colour of types. */
export const PTX_TOKENS: Record<string, RegExp> = {
  comment: TOKENS.comment,
  literal: TOKENS.literal,
  keyword: /\.[a-z]\w*|[a-z][a-z0-9]*(?:\.[\w:]+)+|(?:bra|call|exit|ret|trap)\b/,
  type: /@?!?%[\w.]+/,
};

export const PYTHON_TOKENS: Record<string, RegExp> = {
  comment: /#.*/,
  literal: /"[^"\n]*"|'[^'\n]*'|\b\d[\w.]*/,
  keyword: /@[\w.]+|(?:and|as|def|elif|else|for|from|if|import|in|not|or|return|while|with)\b/,
};

const ANY = new RegExp(
  Object.values(TOKENS)
    .map((token) => `(${token.source})`)
    .join("|"),
  "g",
);

/** Longer code is shown uncoloured, so that drawing it stays quick. */
const MAX_COLOURED = 20_000;

export function highlight(code: string): Child[] {
  if (code.length > MAX_COLOURED) return [code];
  const kinds = Object.keys(TOKENS);
  const parts: Child[] = [];
  let end = 0;
  for (const match of code.matchAll(ANY)) {
    parts.push(code.slice(end, match.index), h(`span.${kinds[match.indexOf(match[0], 1) - 1]}`, {}, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, code.slice(end)];
}
