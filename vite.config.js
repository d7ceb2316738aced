import { defineConfig } from "vite";
import { viteSingleFile } from "vite-plugin-singlefile";
import { loadWasm } from "./scripts/wasm.js";

/** The playground, the element's module and the Node module, sharing dist/assets/. */
const site = {
  input: { index: "index.html", warmline: "www/package/browser.ts", node: "www/package/node.ts" },
  external: [/^node:/],
  // No chunk may import an entry: a host that adds `?v=1` to its address would then load it twice.
  preserveEntrySignatures: "strict",
  output: { entryFileNames: ({ name }) => (name === "index" ? "assets/index-[hash].js" : "[name].js") },
};

export default defineConfig(async ({ mode }) => ({
  // Every address is relative to its module, so dist/ works from any path and any origin.
  base: "./",
  define: { WARMLINE_MODEL: JSON.stringify((await loadWasm()).model()) },
  appType: "mpa",
  server: { watch: { ignored: ["**/target/**", "**/.tools/**"] } },
  optimizeDeps: { entries: ["index.html"] },
  plugins: mode === "single" ? [viteSingleFile()] : [],
  build: {
    target: "es2022",
    // Preloading would add links to the host's document.
    modulePreload: false,
    ...(mode === "single" ? { outDir: "target/single" } : { rolldownOptions: site }),
  },
}));
