// The suites that `npm test` runs, and the linters.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { chromiumOptions } from "./browsers.js";
import { buildAll, buildPackage } from "./build.js";
import * as setup from "./setup.js";
import { executable, run, target, which } from "./shell.js";
import { buildWasm } from "./wasm.js";

function native() {
  setup.needNvcc();
  run(["cargo", "test"]);
}

function wasm() {
  const rust = setup.needWasmRust();
  setup.needWasmBindgen();
  setup.needWasmPack();
  setup.needChromium();

  // Run natively, this test records the reports that it must match in the browser.
  run(["cargo", "test", "--test", "wasm"]);
  const scratch = join(target, "tmp");
  const { executablePath: binary, args } = chromiumOptions();
  mkdirSync(scratch, { recursive: true });
  writeFileSync(join(scratch, "webdriver.json"), JSON.stringify({ "goog:chromeOptions": { binary, args } }));
  const env = {
    ...rust,
    NATIVE_DIGESTS: readFileSync(join(scratch, "native-digests"), "utf8"),
    WASM_BINDGEN_TEST_TIMEOUT: "120",
    WASM_BINDGEN_TEST_WEBDRIVER_JSON: join(scratch, "webdriver.json"),
  };
  // Given the chance, wasm-pack downloads a driver.
  const mode = which("chromedriver") ? "no-install" : "normal";
  run(["wasm-pack", "test", "--headless", "--chrome", "--mode", mode, "--", "--test", "wasm"], { env });
}

async function browser() {
  await buildAll();
  setup.needChromium();
  setup.needGenerators();
  run(["cargo", "build"]);
  run(["playwright", "test"]);
}

/**
 * Runs some of the browser tests on a quick build.
 * @param {string[]} args Playwright's.
 */
export async function spec(...args) {
  await buildPackage("quick");
  setup.needChromium();
  run(["playwright", "test", ...args]);
}

/** A small group of cases from most families of the corpus. */
const QUICK_CASES = `
  carveout-kb24-sh0--shared_carveout-100 chase-kb256 chase-kb40960-step1024 copy-float4-mb24 fetch-s16 gather-kb128-
  hit_ratio-mb10-smb64--default l1_set-kb48-sh200 l2_priority-mb16 l2_shared-mb40 occupancy-float4-b33 private_set-kb32
  produce-mb32-back0 read_back-kb16- relaunch-mb8 scatter-kb4096 spill-w32--default stencil2d-n2048 stride_store-s2
  transpose-n1536 transpose_tiled-n2048 bag-zipf--last scale_tma-mb16_steady (nvcc_)?stored-table (nvcc_)?floats-resize`;

function accuracy() {
  run(["cargo", "build"]);
  const only = `^(${QUICK_CASES.trim().split(/\s+/).join("|")})`;
  // The mean of a few cases is noisier than that of a corpus.
  run(["node", "scripts/accuracy/main.js", "--binary", executable("debug"), "--only", only, "--slack", "2"]);
}

/** Installs the repository as users do, but without waiting for the optimiser. */
function python() {
  const interpreter = setup.needPythonTools();
  const quickly = ["--no-build-isolation", "--config-settings", "maturin.build-args=--profile dev"];
  const env = { PATH: dirname(interpreter) + delimiter + process.env.PATH };
  run([interpreter, "-m", "pip", "install", "-q", "--force-reinstall", ...quickly, "."], { env });
  run([interpreter, "-m", "pytest", "-q"]);
}

export const suites = { native, accuracy, python, wasm, browser };

export function lint() {
  run(["cargo", "fmt", "--check"]);
  run(["cargo", "clippy", "--all-targets", "--all-features", "--", "-D", "warnings"]);
  const env = setup.needWasmRust();
  run(["cargo", "clippy", "--lib", "--test", "wasm", "--target", setup.WASM_TARGET, "--", "-D", "warnings"], { env });
  run(["cargo", "doc", "--lib", "--no-deps"], { env: { RUSTDOCFLAGS: "-D warnings" } });
  buildWasm();
  run(["biome", "ci", "--error-on-warnings"]);
  run(["tsc"]);
  const interpreter = setup.needPythonTools();
  for (const check of [["ruff", "format", "--check"], ["ruff", "check"], ["mypy"]]) run([interpreter, "-m", ...check]);
}
