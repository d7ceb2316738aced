// The page's view of the model. Questions about text are answered at once, on this thread. Runs go to the pool.

import * as wasm from "../../pkg/warmline.js";
import type { Watch } from "./drive.ts";
import { guarded } from "./guard.ts";
import { runLive } from "./live.ts";
import { Pool } from "./pool.ts";
import type { Options, Report } from "./types.ts";

export async function connect(bytes: ArrayBuffer) {
  const module = await WebAssembly.compile(bytes);
  await wasm.default({ module_or_path: module });
  const pool = new Pool(module);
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
      readText: wasm.readText,
      setHints: wasm.setHints,
      setConstant: wasm.setConstant,
      setDevice: wasm.setDevice,
      setSetting: wasm.setSetting,
      hints: wasm.hints,
      devices: wasm.devices,
      deviceInfo: wasm.deviceInfo,
      examples: wasm.examples,
      answer: wasm.answer,
      answerHolds: wasm.answerHolds,
      differences: wasm.differences,
      pairLaunches: wasm.pairLaunches,
      isProfile: wasm.isProfile,
      readProfile: wasm.readProfile,
      besideProfile: wasm.besideProfile,
      ncuCommand: wasm.ncuCommand,
    }),
  };
}
