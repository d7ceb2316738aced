// Completion and hover help for hints, and completion for devices, settings and the pattern's own names.

import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import type { Extension } from "@codemirror/state";
import { hoverTooltip } from "@codemirror/view";
import type { Session } from "../state/session.ts";
import { h, render } from "../ui/dom.ts";
import { prose } from "../ui/parts.ts";
import { hintLabel } from "../views/hints.ts";

const SETTINGS = {
  l2_set_aside: "cudaLimitPersistingL2CacheSize",
  l2_fetch_bytes: "cudaLimitMaxL2FetchGranularity",
  shared_carveout: "cudaFuncAttributePreferredSharedMemoryCarveout",
  cache_config: "cudaDeviceSetCacheConfig",
  dlcm: "-Xptxas -dlcm",
  registers: "a thread's registers",
  own_hints: "keep or ignore",
  accesses: "compiled or as_written",
  start: "cold, dirty or steady",
};

export function help(session: Session): Extension {
  const catalogue = session.engine.hints();

  const optionsAt = (context: CompletionContext): Completion[] | undefined => {
    if (context.matchBefore(/\bhint\s*\((?:[^()]|\([^()]*\))*/)) {
      return catalogue.map((hint) => ({ label: hint.name, detail: hintLabel(session, hint), info: hint.help }));
    }
    if (context.matchBefore(/\bdevice\s+[\w-]*/)) {
      return session.engine.devices().map(({ id, name }) => ({ label: id, detail: name }));
    }
    if (context.matchBefore(/^\s*set\s+\w*/))
      return Object.entries(SETTINGS).map(([label, detail]) => ({ label, detail }));
    const { buffers, constants } = session.run.outline;
    return context.explicit ? [...buffers, ...constants].map(({ name }) => ({ label: name })) : undefined;
  };

  const complete = (context: CompletionContext): CompletionResult | null => {
    const options = optionsAt(context);
    return options ? { from: context.matchBefore(/[\w-]*/)?.from ?? context.pos, options, validFor: /^[\w-]*$/ } : null;
  };

  const hover = hoverTooltip(({ state }, at) => {
    const word = state.wordAt(at);
    const hint = word && catalogue.find(({ name }) => name === state.sliceDoc(word.from, word.to));
    if (!hint) return null;
    const dom = document.createElement("div");
    render(dom, [h("div.hint-help", {}, h("b", {}, hintLabel(session, hint)), h("p", {}, prose(hint.help)))]);
    return { pos: word.from, end: word.to, create: () => ({ dom }) };
  });

  return [autocompletion({ override: [complete], icons: false }), hover];
}
