// Loads the model, once for the whole page. Nothing of it is downloaded before that.

import url from "../../pkg/warmline_bg.wasm?url";
import type { connect } from "./connect.ts";
import { download } from "./download.ts";
import { EngineError } from "./errors.ts";

export type { Watch } from "./drive.ts";
export { EngineError, PatternError } from "./errors.ts";
export type * from "./types.ts";

export type Engine = Awaited<ReturnType<typeof connect>>;

let loading: Promise<Engine> | undefined;

/** Rejects with an `EngineError`, after which another call tries again. */
export function loadEngine(): Promise<Engine> {
  loading ??= load().catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

async function load(): Promise<Engine> {
  // Streaming the module would depend on the host's MIME types.
  const [code, bytes] = await Promise.all([import("./connect.ts"), download(url, "Its module")]).catch((cause) => {
    throw new EngineError("blocked", `The simulator did not arrive. ${cause.message}`, cause);
  });
  return code.connect(bytes).catch((cause) => {
    const message = `The simulator needs WebAssembly, which this page or browser blocks (${cause.message}).`;
    throw new EngineError("blocked", message, cause);
  });
}
