// Every call into the module goes through here, so that it fails only with a `PatternError` or an `EngineError`.

import { __wbg_reset_state as startAfresh } from "../../pkg/warmline.js";
import { EngineError, toError } from "./errors.ts";

export function guard<T>(call: () => T): T {
  try {
    return call();
  } catch (thrown) {
    const error = toError(thrown);
    // A crash unwinds nothing, so the instance's stack and heap are past use.
    if (error instanceof EngineError) startAfresh();
    throw error;
  }
}

/** The same functions, each under `guard`. */
export function guarded<T extends Record<string, (...args: never[]) => unknown>>(calls: T): T {
  const entries = Object.entries(calls).map(([name, call]) => [name, (...args: never[]) => guard(() => call(...args))]);
  return Object.fromEntries(entries);
}
