// Stores results for the bundled examples and the manual's figures, with the module that was just built.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { at, fail } from "./shell.js";
import { loadWasm } from "./wasm.js";

/** `buildWasm` empties pkg/ whenever the module changes. */
export async function snapshotExamples() {
  if (existsSync(at("pkg/snapshots"))) return;
  const wasm = await loadWasm();
  const unfinished = at("pkg/unfinished");
  mkdirSync(unfinished, { recursive: true });
  console.error("Running the examples, for their snapshots");
  for (const { id, source, files } of wasm.examples()) {
    writeFileSync(join(unfinished, `${id}.json`), JSON.stringify(wasm.snapshot({ source, options: { files } })));
  }
  renameSync(unfinished, at("pkg/snapshots"));
}

const FIGURE = /<warmline-playground([^>]*)>(.*?)<\/warmline-playground>/gs;
const ENTITIES = new Map(Object.entries({ lt: "<", gt: ">", quot: '"', "#39": "'", "#x27": "'", amp: "&" }));

/** @param {string} html */
function codeIn(html) {
  const code = html.match(/<code[^>]*>(.*?)<\/code><\/pre>/s)?.[1];
  return code?.replace(/&([#\w]+);/g, (entity, name) => ENTITIES.get(name) ?? entity);
}

/**
 * Gives a snapshot to each figure that holds its own code.
 * @param {string} folder The built manual.
 */
export async function snapshotManual(folder) {
  const wasm = await loadWasm();
  mkdirSync(join(folder, "snapshots"), { recursive: true });

  /** @type {(figure: string, attributes: string, inside: string) => string} */
  function withSnapshot(figure, attributes, inside) {
    const source = codeIn(inside);
    if (!source) return figure;
    const task = { source, options: { device: attributes.match(/device="(.*?)"/)?.[1] } };
    const name = `snapshots/${createHash("sha256")
      .update(wasm.model() + JSON.stringify(task))
      .digest("hex")
      .slice(0, 12)}.json`;
    try {
      if (!existsSync(join(folder, name))) writeFileSync(join(folder, name), JSON.stringify(wasm.snapshot(task)));
    } catch (faults) {
      fail(`A figure in the manual does not run: ${JSON.stringify(faults)}\n${source}`);
    }
    return figure.replace(">", ` snapshot="${name}">`);
  }

  for (const page of readdirSync(folder).filter((name) => name.endsWith(".html"))) {
    writeFileSync(join(folder, page), readFileSync(join(folder, page), "utf8").replace(FIGURE, withSnapshot));
  }
}
