import { defineConfig } from "vite";

export default defineConfig({
  // Every address is relative to the module, so dist/ works from any path and any origin.
  base: "./",
  appType: "mpa",
  server: { watch: { ignored: ["**/target/**", "**/.tools/**"] } },
  worker: { format: "iife" },
  build: {
    target: "es2022",
    // Preloading would add links to the host's document.
    modulePreload: false,
    rolldownOptions: {
      input: { index: "index.html", warmline: "www/warmline.ts" },
      preserveEntrySignatures: "allow-extension",
      output: { entryFileNames: ({ name }) => (name === "warmline" ? "warmline.js" : "assets/[name]-[hash].js") },
    },
  },
});
