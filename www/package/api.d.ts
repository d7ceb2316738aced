import type { Diagnostic, Report } from "../engine/types.ts";

export interface SimulateOptions {
  /** A bundled device's id, in place of the pattern's `device` line. */
  device?: string;
  /** The text of a device file, in place of any bundled device. */
  deviceFile?: string;
  /** The headers, PTX and data that the pattern names. */
  files?: Record<string, string | Uint8Array>;
  /** New values for top-level constants. */
  set?: Record<string, number | bigint>;
  /** For each buffer, the hints that replace its own: `"l1_bypass,l2_persist(0.5)"`, a list, or `"default"`. */
  hints?: Record<string, string | string[]>;
  /** Sample long launches instead of running them whole. */
  estimate?: boolean;
  /** Also record why loads missed, as `report.explanation`. This slows the run. */
  explain?: boolean;
  /** Stops the run, and rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Receives the counts so far, or a finished estimate, while the run goes on. */
  onPartial?: (report: Report) => void;
}

/** Runs a pattern. Rejects with a `PatternError`, an `EngineError`, or a `TypeError` for a malformed argument. */
export function simulate(source: string, options?: SimulateOptions): Promise<Report>;

/** A fault in the pattern, or an option that does not fit it. */
export class PatternError extends Error {
  readonly diagnostics: Diagnostic[];
}

/** WebAssembly or workers are blocked, or the simulator crashed. */
export class EngineError extends Error {
  readonly reason: "blocked" | "crashed";
}

declare global {
  interface HTMLElementTagNameMap {
    "warmline-playground": HTMLElement;
  }
  interface GlobalEventHandlersEventMap {
    "warmline-result": CustomEvent<Report>;
  }
}
