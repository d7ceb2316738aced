// The page's view of the model. Questions about text are answered at once, on this thread. Runs go to the pool.

import type * as full from "./builds/full.ts";
import * as lean from "./builds/lean.ts";
import type { Watch } from "./drive.ts";
import { EngineError, guarded } from "./errors.ts";
import { runLive } from "./live.ts";
import { unpack } from "./lzma.ts";
import { pause } from "./pause.ts";
import { Pool } from "./pool.ts";
import type { Counters, Difference, Options, Report } from "./types.ts";

export { EngineError, PatternError } from "./errors.ts";
export type * from "./types.ts";
export type { Watch };

export type Engine = ReturnType<typeof connect>;
type Build = "lean" | "full";

const loading: Partial<Record<Build, Promise<Engine>>> = {};
const pool = new Pool();

/** Fetches and compiles a build once for the whole page. The full one serves for both. Rejects with an `EngineError`. */
export function loadEngine(build: Build = "full"): Promise<Engine> {
  if (loading.full) return loading.full;
  loading[build] ??= load(build).catch((cause) => {
    loading[build] = undefined;
    const message = `The simulator needs WebAssembly, which this page blocks or could not load (${cause.message}).`;
    throw new EngineError("blocked", message, cause);
  });
  return loading[build];
}

let fullWasm: typeof full.wasm | undefined;

async function load(build: Build): Promise<Engine> {
  const fullBuild = build === "full" ? await import("./builds/full.ts") : undefined;
  const { wasm, url, InlineWorker } = fullBuild ?? lean;
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
  // Streaming would depend on the host's MIME types.
  const bytes = new Uint8Array(await response.arrayBuffer());
  const module = await WebAssembly.compile(url.endsWith(".lzma") ? await unpack(bytes, pause) : bytes);
  await wasm.default({ module_or_path: module });
  if (!fullWasm) pool.use({ module, InlineWorker });
  fullWasm ??= fullBuild?.wasm;
  return connect(wasm);
}

function connect(wasm: typeof full.wasm | typeof lean.wasm) {
  const { outline, setHints, setConstant, setDevice, setSetting, hints, devices, deviceInfo, examples, answer } = wasm;
  return {
    /**
     * Rejects with a `PatternError`, an `EngineError` or the signal's reason. With `onPartial` the run starts at once,
     * and a long one is estimated meanwhile. Without, it waits for an idle worker.
     */
    run: (source: string, options: Partial<Options> = {}, watch: Watch = {}): Promise<Report> =>
      runLive(pool, { source, options }, watch),
    ...guarded({ outline, setHints, setConstant, setDevice, setSetting, hints, devices, deviceInfo, examples, answer }),
    /** Only the full playground has a baseline, so the lean build leaves this out. */
    differences: (baseline: Counters, current: Counters): Difference[] =>
      fullWasm?.differences(baseline, current) ?? [],
  };
}
