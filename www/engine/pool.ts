// The workers that every element on a page shares. They start on demand, and one that dies is replaced.
//
// A run that somebody is watching starts at once, beside others if it has to. The rest wait for an idle worker.

import type { Task, Watch } from "./drive.ts";
import { EngineError, PatternError, toError } from "./errors.ts";
import type { Report } from "./types.ts";
import type { Reply, Request } from "./worker.ts";
import InlineWorker from "./worker.ts?worker&inline";

const MOST_WORKERS = 8;
/** Each run holds a whole device's caches, so this bounds a worker's memory. */
const MOST_RUNS_A_WORKER = 3;
const BLOCKED = "This page does not allow Web Workers, which the simulator needs.";

interface Job extends Watch {
  id: number;
  task: Task;
  resolve: (report: Report) => void;
  reject: (reason: unknown) => void;
}

interface Thread {
  worker: Worker;
  jobs: Map<number, Job>;
  ready: boolean;
}

export class Pool {
  readonly size = Math.min(navigator.hardwareConcurrency || 2, MOST_WORKERS);
  readonly #module: WebAssembly.Module;
  readonly #threads = new Set<Thread>();
  readonly #queue = new Set<Job>();
  #nextId = 0;

  constructor(module: WebAssembly.Module) {
    this.#module = module;
  }

  run(task: Task, watch: Watch): Promise<Report> {
    const { signal } = watch;
    let cancel: () => void;
    return new Promise<Report>((resolve, reject) => {
      signal?.throwIfAborted();
      const job = { ...watch, id: this.#nextId++, task: structuredClone(task), resolve, reject };
      cancel = () => this.#cancel(job);
      signal?.addEventListener("abort", cancel);
      this.#queue.add(job);
      this.#dispatch();
    }).finally(() => signal?.removeEventListener("abort", cancel));
  }

  #cancel(job: Job): void {
    this.#queue.delete(job);
    for (const thread of this.#threads) {
      if (thread.jobs.delete(job.id)) send(thread, { kind: "cancel", id: job.id });
    }
    job.reject(job.signal?.reason);
    this.#dispatch();
  }

  #dispatch(): void {
    for (const job of this.#queue) {
      if (job.signal?.aborted) continue;
      try {
        const thread = this.#threadWithRoom(job.onPartial ? MOST_RUNS_A_WORKER : 1);
        if (!thread) continue;
        thread.jobs.set(job.id, job);
        send(thread, { kind: "run", id: job.id, task: job.task, partials: Boolean(job.onPartial) });
      } catch (cause) {
        job.reject(new EngineError("blocked", BLOCKED, cause));
      }
      this.#queue.delete(job);
    }
  }

  #threadWithRoom(mostRuns: number): Thread | undefined {
    const [idlest] = [...this.#threads].sort((a, b) => a.jobs.size - b.jobs.size);
    if (idlest?.jobs.size !== 0 && this.#threads.size < this.size) return this.#spawn();
    return idlest && idlest.jobs.size < mostRuns ? idlest : undefined;
  }

  #spawn(): Thread {
    const thread: Thread = {
      worker: new InlineWorker({ name: "warmline" }),
      jobs: new Map(),
      ready: false,
    };
    thread.worker.onmessage = ({ data }) => this.#receive(thread, data);
    thread.worker.onerror = (event) => {
      event.preventDefault();
      this.#retire(thread, thread.ready ? toError(event.message) : new EngineError("blocked", BLOCKED));
    };
    send(thread, { kind: "start", module: this.#module });
    this.#threads.add(thread);
    return thread;
  }

  #receive(thread: Thread, reply: Reply): void {
    if (reply.kind === "ready") thread.ready = true;
    else if (reply.kind === "crashed") this.#retire(thread, toError(reply.message));
    else if (reply.kind === "partial") thread.jobs.get(reply.id)?.onPartial?.(reply.report);
    else {
      const job = thread.jobs.get(reply.id);
      thread.jobs.delete(reply.id);
      if (reply.kind === "refused") job?.reject(new PatternError(reply.diagnostics));
      else job?.resolve(reply.report);
      this.#dispatch();
    }
  }

  #retire(thread: Thread, error: Error): void {
    thread.worker.terminate();
    this.#threads.delete(thread);
    for (const job of thread.jobs.values()) job.reject(error);
    this.#dispatch();
  }
}

function send({ worker }: Thread, request: Request): void {
  worker.postMessage(request);
}
