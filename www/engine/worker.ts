// One thread of the pool. Its runs take turns.

import { initSync, Run } from "../../pkg/warmline.js";
import { drive } from "./drive.ts";
import { pause } from "./pause.ts";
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

async function run(id: number, start: () => Run, partials: boolean): Promise<void> {
  const controller = new AbortController();
  const onPartial = partials ? (report: Report) => reply({ kind: "partial", id, report }) : undefined;
  running.set(id, controller);
  try {
    reply({ kind: "done", id, report: await drive(start, { signal: controller.signal, onPartial }, pause) });
  } catch (thrown) {
    if (Array.isArray(thrown)) reply({ kind: "refused", id, diagnostics: thrown });
    else if (thrown !== controller.signal.reason) reply({ kind: "crashed", message: String(thrown) });
  } finally {
    running.delete(id);
  }
}

self.onmessage = ({ data }: MessageEvent<Request>) => {
  if (data.kind === "run") {
    const { source, options } = data.task;
    void run(data.id, () => new Run(source, options), data.partials);
  } else if (data.kind === "cancel") running.get(data.id)?.abort();
  else {
    initSync({ module: data.module });
    reply({ kind: "ready" });
  }
};
