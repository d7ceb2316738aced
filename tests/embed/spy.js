/** Runs in the page before its own scripts, and records in `seen` what the embeds do. */
export function spy() {
  const seen = { compiled: 0, workers: 0, sent: [], received: 0, results: [], violations: [] };
  window.seen = seen;
  document.addEventListener("warmline-result", ({ detail }) => seen.results.push(detail));
  document.addEventListener("securitypolicyviolation", (event) => seen.violations.push(event.violatedDirective));

  const { compile } = WebAssembly;
  WebAssembly.compile = (bytes) => {
    seen.compiled++;
    return compile(bytes);
  };

  window.Worker = class extends Worker {
    constructor(...args) {
      super(...args);
      seen.workers++;
      this.addEventListener("message", () => seen.received++);
    }

    postMessage(message) {
      seen.sent.push(message.kind);
      super.postMessage(message);
    }
  };

  // A worker's script is a blob. This prefix lets tests read its wasm memory, as `self.memory`.
  const prefix = `WebAssembly.Instance = class extends WebAssembly.Instance {
    constructor(...args) { super(...args); self.memory = this.exports.memory; }
  };`;
  window.Blob = class extends Blob {
    constructor(parts, options) {
      super(options?.type?.includes("javascript") ? [prefix, ...parts] : parts, options);
    }
  };
}
