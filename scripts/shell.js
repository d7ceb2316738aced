// Runs programs from the project's root, with the tools that `setup.js` installs ahead on the PATH.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const tools = process.env.WARMLINE_TOOLS ?? join(root, ".tools");
export const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
export const at = (/** @type {string} */ path) => join(root, path);
const windows = process.platform === "win32";
/** The command line, as a Cargo profile builds it. */
export const executable = (/** @type {string} */ folder) => join(target, folder, windows ? "warmline.exe" : "warmline");

const homes = [".", "wasm-pack", "mdbook", "firefox", "cuda"];
const folders = homes.map((home) => join(tools, home, "bin"));
process.env.PATH = [...folders, join(root, "node_modules/.bin"), process.env.PATH].join(delimiter);

/**
 * The full path of the first of these programs that is installed.
 * @param {string[]} names
 */
export function which(...names) {
  const path = process.env.PATH?.split(delimiter) ?? [];
  const endings = windows ? [".exe", ".cmd"] : [""];
  return names.flatMap((name) => path.flatMap((bin) => endings.map((end) => join(bin, name + end)))).find(existsSync);
}

/** @typedef {{ cwd?: string, env?: Record<string, string> }} Place */

/**
 * @param {string[]} command
 * @param {Place} place
 * @param {"inherit" | "pipe"} stdio
 */
function spawn([program, ...args], { cwd = root, env }, stdio) {
  const shell = which(program)?.endsWith(".cmd");
  const options = { cwd, env: { ...process.env, ...env }, stdio, shell, maxBuffer: 2 ** 28 };
  return spawnSync(program, args, { ...options, encoding: "utf8" });
}

/**
 * Shows a command's output, and says whether it succeeded.
 * @param {string[]} command
 * @param {Place} [place]
 */
export function attempt(command, place = {}) {
  console.error(`$ ${command.join(" ")}`);
  return spawn(command, place, "inherit").status === 0;
}

/**
 * Like `attempt`, but a failure ends the script.
 * @param {string[]} command
 * @param {Place} [place]
 */
export function run(command, place) {
  if (!attempt(command, place)) fail(`\`${command.join(" ")}\` failed.`);
}

/**
 * What a command prints, or nothing if it fails.
 * @param {string[]} command
 * @param {Place} [place]
 */
export function output(command, place = {}) {
  const { status, stdout } = spawn(command, place, "pipe");
  return status === 0 ? stdout.trim() : "";
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}
