// One thread of the pool. Its runs take turns.

import { initSync } from "../../pkg/warmline.js";
import { drive } from "./drive.ts";
import type { Diagnostic, Options, Report } from "./types.ts";

export interface Task {
  source: string;
  options: Partial<Options>;
}

export type Request =
  | { kind: "start"; module: WebAssembly.Module }
  | { kind: "run"; id: number; task: Task; partials: boolean }
  | { kind: "cancel"; id: number };

export type Reply =
  | { kind: "ready" }
  | { kind: "partial" | "done"; id: number; report: Report }
  | { kind: "refused"; id: number; diagnostics: Diagnostic[] }
  | { kind: "crashed"; message: string };

const reply = (message: Reply): void => self.postMessage(message);
const running = new Map<number, AbortController>();

// Timers are clamped to 4 ms, and slowed further in a hidden tab. Messages are not.
const turns = new MessageChannel();
const waiting: (() => void)[] = [];
turns.port1.onmessage = () => waiting.shift()?.();

function pause(): Promise<void> {
  turns.port2.postMessage(null);
  return new Promise((resume) => waiting.push(resume));
}

async function run(id: number, { source, options }: Task, partials: boolean): Promise<void> {
  const controller = new AbortController();
  const onPartial = partials ? (report: Report) => reply({ kind: "partial", id, report }) : undefined;
  running.set(id, controller);
  try {
    reply({ kind: "done", id, report: await drive(source, options, { signal: controller.signal, onPartial }, pause) });
  } catch (thrown) {
    if (Array.isArray(thrown)) reply({ kind: "refused", id, diagnostics: thrown });
    else if (thrown !== controller.signal.reason) reply({ kind: "crashed", message: String(thrown) });
  } finally {
    running.delete(id);
  }
}

self.onmessage = ({ data }: MessageEvent<Request>) => {
  if (data.kind === "run") void run(data.id, data.task, data.partials);
  else if (data.kind === "cancel") running.get(data.id)?.abort();
  else {
    initSync({ module: data.module });
    reply({ kind: "ready" });
  }
};
