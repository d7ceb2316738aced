// One thread of the pool. Its runs take turns.

import { initSync } from "../../pkg/warmline.js";
import { drive, type Task } from "./drive.ts";
import { PatternError } from "./errors.ts";
import { pause } from "./pause.ts";
import type { Diagnostic, Report } from "./types.ts";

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

async function run(id: number, task: Task, partials: boolean): Promise<void> {
  const controller = new AbortController();
  const onPartial = partials ? (report: Report) => reply({ kind: "partial", id, report }) : undefined;
  running.set(id, controller);
  try {
    reply({ kind: "done", id, report: await drive(task, { signal: controller.signal, onPartial }, pause) });
  } catch (thrown) {
    if (thrown instanceof PatternError) reply({ kind: "refused", id, diagnostics: thrown.diagnostics });
    else if (thrown !== controller.signal.reason)
      reply({ kind: "crashed", message: String((thrown as Error).cause ?? thrown) });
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
