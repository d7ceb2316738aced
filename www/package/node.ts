// dist/node.js: runs `simulate` on the caller's thread, in slices that keep the event loop turning.

import { readFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { initSync } from "../../pkg/warmline.js";
import wasmUrl from "../../pkg/warmline_bg.wasm?url";
import { drive } from "../engine/drive.ts";
import type { Report } from "../engine/types.ts";
import type * as api from "./api.d.ts";
import { readArguments } from "./arguments.ts";

export { EngineError, PatternError } from "../engine/errors.ts";

let started = false;
/** Runs go one at a time, so that a thousand calls at once take the memory of one. */
let queue: Promise<unknown> = Promise.resolve();

export const simulate: typeof api.simulate = async (source, options) => {
  const [, checked, watch] = readArguments(source, options);
  const { signal } = watch;
  signal?.throwIfAborted();
  if (!started) initSync({ module: readFileSync(new URL(wasmUrl)) });
  started = true;

  const run = queue.then(() => drive({ source, options: checked }, watch, setImmediate));
  queue = run.catch(() => {});
  let abort: () => void;
  return new Promise<Report>((resolve, reject) => {
    abort = () => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    run.then(resolve, reject);
  }).finally(() => signal?.removeEventListener("abort", abort));
};
