// Timers are clamped to 4 ms, and slowed further in a hidden tab. Messages are not.
const turns = new MessageChannel();
const waiting: (() => void)[] = [];
turns.port1.onmessage = () => waiting.shift()?.();

/** Lets this thread's other tasks run. */
export function pause(): Promise<void> {
  turns.port2.postMessage(null);
  return new Promise((resume) => waiting.push(resume));
}
