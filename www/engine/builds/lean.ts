// The small module that embeds start with: the same model at under a third of the speed, without sweeps, advice and export.

export * as wasm from "../../../pkg/lean/warmline.js";
export { default as url } from "../../../pkg/lean/warmline_bg.wasm.lzma?url";
export { default as InlineWorker } from "./lean-worker.ts?worker&inline";
