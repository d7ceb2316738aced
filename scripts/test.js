// The suites that `npm test` runs, and the linters.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromiumOptions } from "./browsers.js";
import { buildAll } from "./build.js";
import * as setup from "./setup.js";
import { run, target, which } from "./shell.js";
import { buildWasm } from "./wasm.js";

function native() {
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

export const suites = { native, wasm, browser };

export async function lint() {
  run(["cargo", "fmt", "--check"]);
  run(["cargo", "clippy", "--all-targets", "--", "-D", "warnings"]);
  const env = setup.needWasmRust();
  run(["cargo", "clippy", "--lib", "--test", "wasm", "--target", setup.WASM_TARGET, "--", "-D", "warnings"], { env });
  run(["cargo", "doc", "--lib", "--no-deps"], { env: { RUSTDOCFLAGS: "-D warnings" } });
  await buildWasm();
  run(["biome", "ci", "--error-on-warnings"]);
  run(["tsc"]);
}
