import type { Diagnostic } from "./types.ts";

/** A fault in the pattern, the options or the device file. */
export class PatternError extends Error {
  override name = "PatternError";
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[]) {
    super(diagnostics.map(describe).join("\n"));
    this.diagnostics = diagnostics;
  }
}

/** The model could not run: it did not load, the page blocks it, or it crashed. Its message is for readers. */
export class EngineError extends Error {
  override name = "EngineError";
  readonly reason: "blocked" | "crashed";

  constructor(reason: "blocked" | "crashed", message: string, cause?: unknown) {
    super(message, { cause });
    this.reason = reason;
  }
}

function describe({ file, line, column, message, help }: Diagnostic): string {
  return `${file ? `${file}, ` : ""}${line ? `line ${line}, column ${column}: ` : ""}${message}${help ? ` (${help})` : ""}`;
}

/** The wasm layer throws a list of diagnostics for bad input. Anything else is a crash. */
export function toError(thrown: unknown): PatternError | EngineError {
  return Array.isArray(thrown)
    ? new PatternError(thrown)
    : new EngineError("crashed", `The simulator stopped unexpectedly: ${thrown}`, thrown);
}
