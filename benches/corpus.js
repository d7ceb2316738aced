// The measured cases of silicon/, as jobs.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { corpora, family, load, source } from "../scripts/accuracy/corpus.js";

const SECTORS = ["l1_load_sectors", "l1_store_sectors", "l1_local_load_sectors", "l1_local_store_sectors"];

const pairs = (text, convert) =>
  Object.fromEntries(Array.from(text.matchAll(/(\w+)=(\S+)/g), ([, name, value]) => [name, convert(value)]));

/** The modules and data that a pattern names. */
function filesOf(text, folder) {
  const names = Array.from(text.matchAll(/"([\w-]+\.(?:ptx|npy))"/g), ([, name]) => name);
  const read = (name) =>
    name.endsWith(".ptx") ? readFileSync(join(folder, name), "utf8") : new Uint8Array(readFileSync(join(folder, name)));
  return Object.fromEntries(names.map((name) => [name, read(name)]));
}

/** `sectors` is how many reached L1 on the real chip, which says how long a case is. `folder` holds its files. */
export function corpus(name = "silicon") {
  const chosen = corpora.find((each) => each.name === name);
  const measured = load(join(chosen.folder, "h200.csv"));
  const sectors = (launches) => launches.flatMap((launch) => SECTORS.map((key) => launch[key])).reduce((a, b) => a + b);
  return chosen.cases
    .filter((each) => ["fitted", "untuned"].includes(each.role) && measured.has(each.case))
    .map((each) => ({
      name: each.case,
      pattern: each.pattern,
      family: family(each.case),
      sectors: sectors(measured.get(each.case)),
      source: source(chosen, each),
      folder: join(chosen.folder, "patterns"),
      files: filesOf(source(chosen, each), join(chosen.folder, "patterns")),
      options: { set: pairs(each.set, Number), hints: pairs(each.hint, (hints) => hints.replaceAll("+", ",")) },
    }));
}
