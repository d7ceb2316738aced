// An engine that knows one pattern, from its snapshot, and becomes the real one in place.
//
// Until then the text cannot change, as `HeldEvents` keeps the reader's changes back.

import { type DeviceInfo, type Engine, loadEngine, type Snapshot } from "../engine/index.ts";

export class StandIn {
  readonly engine: Engine;

  constructor(snapshot: Snapshot) {
    // These are all that an embed asks before its first change.
    const known: Partial<Engine> = {
      model: () => snapshot.model,
      outline: () => snapshot.outline,
      deviceInfo: () => snapshot.device,
      devices: () => snapshot.devices as DeviceInfo[],
      hints: () => snapshot.hints,
      examples: () => (snapshot.example ? [snapshot.example] : []),
      answer: () => snapshot.answer,
      run: async () => snapshot.report,
    };
    this.engine = known as Engine;
  }

  /** Rejects with an `EngineError`, after which it still stands in. */
  async loadModel(): Promise<void> {
    Object.assign(this.engine, await loadEngine());
  }
}
