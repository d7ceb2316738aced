// Each `need` function installs one missing tool, into .tools/ where it can, and does nothing if the tool is there.

import { existsSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { findChromium } from "./browsers.js";
import { at, attempt, fail, output, run, tools, which } from "./shell.js";

export const WASM_TARGET = "wasm32-unknown-unknown";
const CONDA_RUST = "1.96.0";
/** The last toolkit that compiles for Pascal and Volta. */
const CONDA_CUDA = "12.9";

export function needNodePackages() {
  const installed = statSync(at("node_modules/.package-lock.json"), { throwIfNoEntry: false });
  const wanted = statSync(at("package-lock.json"));
  if (!installed || installed.mtimeMs < wanted.mtimeMs) run(["npm", "ci", "--ignore-scripts", "--include=dev"]);
}

/**
 * Installs from conda-forge, on machines that have micromamba.
 * @param {string} folder
 * @param {string[]} packages
 */
function fromConda(folder, ...packages) {
  const create = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", join(tools, folder), ...packages];
  return Boolean(which("micromamba")) && attempt(create);
}

/**
 * Builds a tool from source. Unoptimised, it builds several times faster and does the same job.
 * @param {string} name
 * @param {string} version
 * @param {string[]} flags
 */
function fromCargo(name, version, ...flags) {
  const install = ["cargo", "install", name, "--version", version, "--locked", "--debug", "--root", tools, ...flags];
  run(install, { env: { CARGO_PROFILE_DEV_DEBUG: "false" } });
}

/**
 * @param {string} name
 * @param {string} version
 */
function needRustTool(name, version) {
  if (!which(name) && !fromConda(name, `${name}=${version}`)) fromCargo(name, version);
  return name;
}

/**
 * The environment in which `cargo` can build for WebAssembly.
 * @returns {Record<string, string>}
 */
export function needWasmRust() {
  if (!which("cargo")) fail("Rust is not installed. Get it from https://rustup.rs and try again.");
  const hasTarget = () => existsSync(output(["rustc", "--print", "target-libdir", "--target", WASM_TARGET]));
  if (hasTarget()) return {};
  const spare = join(tools, "rust/bin");
  if (!existsSync(spare)) {
    if (attempt(["rustup", "target", "add", WASM_TARGET]) && hasTarget()) return {};
    if (!fromConda("rust", `rust=${CONDA_RUST}`, `rust-std-${WASM_TARGET}=${CONDA_RUST}`)) {
      fail(`Rust's ${WASM_TARGET} target is missing, and rustup could not add it.`);
    }
  }
  return { PATH: spare + delimiter + process.env.PATH };
}

/** The tool must be the very version of the crate. */
export function needWasmBindgen() {
  const version = readFileSync(at("Cargo.toml"), "utf8").match(/^wasm-bindgen = "=(.*)"/m)?.[1] ?? "";
  if (output(["wasm-bindgen", "--version"]) === `wasm-bindgen ${version}`) return;
  const programs = ["--bin", "wasm-bindgen", "--bin", "wasm-bindgen-test-runner"];
  fromCargo("wasm-bindgen-cli", version, "--no-default-features", ...programs);
}

export const needWasmPack = () => needRustTool("wasm-pack", "0.14.0");

export const needMdBook = () => needRustTool("mdbook", "0.5.2");

export function needChromium() {
  if (findChromium() && which("chromedriver")) return;
  if (process.getuid?.() === 0 && which("apt-get")) {
    run(["apt-get", "update", "-qq"]);
    run(["apt-get", "install", "-qqy", "chromium", "chromium-driver"]);
  } else if (!findChromium()) {
    fail("The browser tests need Chrome or Chromium. Install one, or set CHROME to its path.");
  }
}

/** Says whether it is there. Unlike the other tools, it comes only from conda-forge. */
export function needFirefox() {
  return Boolean(which("firefox") && which("geckodriver")) || fromConda("firefox", "firefox", "geckodriver");
}

/** Says whether nvcc is there. It compiles with no GPU, and the tests that use it are skipped without it. */
export function needNvcc() {
  const packages = ["cuda-nvcc-impl", "cuda-cuobjdump", `cuda-version=${CONDA_CUDA}`];
  return Boolean(which("nvcc")) || fromConda("cuda", ...packages);
}

/**
 * Installs Python packages in an environment of our own, and returns its interpreter.
 * @param {string[]} packages
 */
export function needPython(...packages) {
  const home = join(tools, "python");
  const python = join(home, process.platform === "win32" ? "Scripts/python.exe" : "bin/python");
  if (!existsSync(python)) run([which("python3", "python") ?? fail("This needs Python 3."), "-m", "venv", home]);
  const installed = output([python, "-m", "pip", "freeze"]).toLowerCase().split(/\s+/);
  const has = (/** @type {string} */ name) => installed.some((line) => line.startsWith(`${name.split(/[<=]/)[0]}==`));
  if (!packages.every(has)) run([python, "-m", "pip", "install", "-q", ...packages]);
  return python;
}

export const needGenerators = () => needPython("sphinx", "mkdocs<2");

/** Triton is made for Linux alone. It needs neither torch nor a GPU to compile. */
export function needPythonTools() {
  const triton = process.platform === "linux" ? ["triton"] : [];
  return needPython("maturin", "ruff", "mypy", "pytest", "numpy", ...triton);
}
