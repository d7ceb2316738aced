// dist/warmline.js: defines <warmline-playground>, and runs `simulate` in the pool that the elements use.

import "../element.ts";
import { loadEngine } from "../engine/index.ts";
import type * as api from "./api.d.ts";
import { readArguments } from "./arguments.ts";

export { EngineError, PatternError } from "../engine/errors.ts";

export const simulate: typeof api.simulate = async (source, options) => {
  const checked = readArguments(source, options);
  return (await loadEngine()).run(...checked);
};
