// The page's view of the model. Questions about text are answered at once, on this thread. Runs go to the pool.

import * as wasm from "../../pkg/warmline.js";
import url from "../../pkg/warmline_bg.wasm?url";
import type { Watch } from "./drive.ts";
import { EngineError, guarded } from "./errors.ts";
import { runLive } from "./live.ts";
import { Pool } from "./pool.ts";
import type { Options, Report } from "./types.ts";

export { EngineError, PatternError } from "./errors.ts";
export type * from "./types.ts";
export type { Watch };

export type Engine = ReturnType<typeof connect>;

let loading: Promise<Engine> | undefined;

/** Fetches and compiles the model once for the whole page. Rejects with an `EngineError`. */
export function loadEngine(): Promise<Engine> {
  loading ??= load().catch((cause) => {
    loading = undefined;
    const message = `The simulator needs WebAssembly, which this page blocks or could not load (${cause.message}).`;
    throw new EngineError("blocked", message, cause);
  });
  return loading;
}

async function load(): Promise<Engine> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
  // Streaming would depend on the host's MIME types.
  const module = await WebAssembly.compile(await response.arrayBuffer());
  await wasm.default({ module_or_path: module });
  return connect(new Pool(module));
}

function connect(pool: Pool) {
  return {
    /**
     * Rejects with a `PatternError`, an `EngineError` or the signal's reason. With `onPartial` the run starts at once,
     * and a long one is estimated meanwhile. Without, it waits for an idle worker.
     */
    run: (source: string, options: Partial<Options> = {}, watch: Watch = {}): Promise<Report> =>
      runLive(pool, { source, options }, watch),
    ...guarded({
      model: wasm.model,
      outline: wasm.outline,
      setHints: wasm.setHints,
      setConstant: wasm.setConstant,
      setDevice: wasm.setDevice,
      setSetting: wasm.setSetting,
      hints: wasm.hints,
      devices: wasm.devices,
      deviceInfo: wasm.deviceInfo,
      examples: wasm.examples,
      answer: wasm.answer,
      differences: wasm.differences,
    }),
  };
}
