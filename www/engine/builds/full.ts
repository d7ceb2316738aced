// The fast module, with everything in it.

export * as wasm from "../../../pkg/full/warmline.js";
export { default as url } from "../../../pkg/full/warmline_bg.wasm?url";
export { default as InlineWorker } from "./full-worker.ts?worker&inline";
