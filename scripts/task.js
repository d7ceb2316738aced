// What each script in package.json does. Every task first installs what it lacks.

import { resolve } from "node:path";
import { buildAll, buildPackage } from "./build.js";
import { fail, root, run } from "./shell.js";
import { lint, spec, suites } from "./test.js";
import { buildWasm } from "./wasm.js";

/** @type {Record<string, (...args: string[]) => unknown>} */
const tasks = {
  async start(...args) {
    await buildAll();
    run(["vite", "preview", ...args]);
  },

  dev(...args) {
    buildWasm("quick");
    run(["vite", ...args]);
  },

  build: buildAll,

  // npm calls this to pack the package or to install it from git, but also after a plain install in a checkout.
  async prepare() {
    const installing = ["install", "ci"].includes(process.env.npm_command ?? "");
    if (!installing || resolve(process.env.INIT_CWD ?? "") !== resolve(root)) await buildPackage();
  },

  async test(...names) {
    const known = new Map(Object.entries(suites));
    for (const name of names.length ? names : known.keys()) {
      await (known.get(name) ?? fail(`There is no suite "${name}". Choose from ${[...known.keys()].join(", ")}.`))();
    }
  },

  spec,

  lint,

  types() {
    run(["cargo", "test", "--lib", "typescript_types"], { env: { UPDATE_TYPES: "1" } });
  },
};

const [name, ...args] = process.argv.slice(2);
await tasks[name](...args);
