// `npm run check:install [-- CHECK...]` installs the committed project as users do, outside the checkout, and runs it.
// It compiles everything several times, so `npm test` leaves it out.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { chromiumOptions } from "../../scripts/browsers.js";
import { buildPackage, buildSingleFile } from "../../scripts/build.js";
import { needChromium, needFirefox } from "../../scripts/setup.js";
import { at, fail, output, run, target, tools, which } from "../../scripts/shell.js";
import { READ } from "../embed/patterns.js";
import { serve } from "../embed/server.js";

const scratch = mkdtempSync(join(tmpdir(), "warmline-"));
const { version, devDependencies } = JSON.parse(readFileSync(at("package.json"), "utf8"));
const assertRight = (report) => assert.equal(report.launches[0].counters.l1_load_sectors, 256);

function folder(name) {
  mkdirSync(join(scratch, name), { recursive: true });
  return join(scratch, name);
}

function gitUrl() {
  const bare = join(mkdtempSync(join(scratch, "git-")), "warmline.git");
  run(["git", "clone", "-q", "--bare", ".", bare]);
  return pathToFileURL(bare).href;
}

function installAndSimulate(name, packages, env) {
  const cwd = folder(name);
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ private: true, type: "module" }));
  run(["npm", "install", ...packages], { cwd, env });
  const script = `import { simulate } from "warmline"; console.log(JSON.stringify(await simulate(process.argv[2])));`;
  writeFileSync(join(cwd, "check.js"), script);
  assertRight(JSON.parse(output(["node", "check.js", READ], { cwd, env })));
  return cwd;
}

function cargoInstall(name, ...from) {
  const cwd = folder(name);
  run(["cargo", "install", ...from, "--root", cwd, "--target-dir", folder("target")], { cwd });
  writeFileSync(join(cwd, "read.pattern"), READ);
  assertRight(JSON.parse(output([join(cwd, "bin/warmline"), "run", "read.pattern", "--json"], { cwd })));
}

async function checkViteApp(root) {
  const { chromium, expect } = await import("@playwright/test");
  const vite = await import(pathToFileURL(join(root, "node_modules/vite/dist/node/index.js")));
  cpSync(at("tests/install/app"), root, { recursive: true });
  run(["tsc", "--strict", "--noEmit", "--target", "es2022", "--module", "nodenext", "main.ts"], { cwd: root });
  await vite.build({ root });
  needChromium();
  const browser = await chromium.launch(chromiumOptions());
  const development = await (await vite.createServer({ root })).listen();
  for (const server of [development, await vite.preview({ root, preview: { port: 0 } })]) {
    const page = await browser.newPage();
    await page.goto(server.resolvedUrls.local[0]);
    await expect(page.locator("#element")).toHaveText("4", { timeout: 60_000 });
    await expect(page.locator("#simulate")).toHaveText("8", { timeout: 60_000 });
    await server.close();
  }
  await browser.close();
}

/** Playwright drives only its own build of Firefox, so this speaks WebDriver. */
async function withFirefox(use) {
  const driver = spawn("geckodriver", ["--port", "0"], { stdio: ["ignore", "pipe", "ignore"] });
  const { value: greeting } = await createInterface(driver.stdout)[Symbol.asyncIterator]().next();
  let address = `http://${greeting.split(" ").at(-1)}/session`;
  async function call(path, body) {
    const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(address + path, body ? post : { method: "DELETE" });
    const { value } = await response.json();
    assert(response.ok, value?.message);
    return value;
  }
  try {
    const firefox = { "moz:firefoxOptions": { args: ["-headless"] }, timeouts: { script: 60_000 } };
    address += `/${(await call("", { capabilities: { alwaysMatch: firefox } })).sessionId}`;
    await use(call).finally(() => call(""));
  } finally {
    driver.kill();
  }
}

/** Runs in the page: bypasses L1 on the opening example's table, and returns the report that follows. */
async function smokeTest() {
  const root = document.querySelector("warmline-playground").shadowRoot;
  const label = (select) => select.ariaLabel ?? select.labels[0]?.textContent;
  let select;
  while (!select) {
    await new Promise((resume) => setTimeout(resume, 100));
    select = [...root.querySelectorAll("select")].find((select) => label(select) === "L1 for table");
  }
  select.value = "l1_bypass";
  select.dispatchEvent(new Event("change", { bubbles: true }));
  const { detail } = await new Promise((resume) => document.addEventListener("warmline-result", resume));
  return { table: detail.total.buffers.table, figures: root.querySelectorAll("[data-figure]").length };
}

const checks = {
  async tarball() {
    const packed = folder("packed");
    run(["npm", "pack", "--pack-destination", packed]);
    const withoutRust = process.env.PATH.split(delimiter).filter((bin) => !which("cargo").startsWith(bin));
    const packages = [join(packed, readdirSync(packed)[0]), `vite@${devDependencies.vite}`];
    await checkViteApp(installAndSimulate("tarball", packages, { PATH: withoutRust.join(delimiter) }));
  },

  "npm-git"() {
    installAndSimulate("npm-git", [`git+${gitUrl()}`], { WARMLINE_TOOLS: tools });
  },

  crate() {
    run(["cargo", "package", "--no-verify"]);
    run(["tar", "-xzf", join(target, `package/warmline-${version}.crate`), "-C", scratch]);
    cargoInstall("crate", "--path", join(scratch, `warmline-${version}`));
  },

  "cargo-git"() {
    cargoInstall("cargo-git", "--git", gitUrl());
  },

  async firefox() {
    needFirefox();
    await buildPackage();
    buildSingleFile();
    const site = await serve({ "/": at("dist") });
    await withFirefox(async (call) => {
      for (const url of [`${site.url}/`, pathToFileURL(at("dist/warmline.html")).href]) {
        await call("/url", { url });
        const { table, figures } = await call("/execute/sync", { script: `return (${smokeTest})()`, args: [] });
        assert.deepEqual([table.l1_load_sectors > 0, table.l1_load_hits, figures > 0], [true, 0, true]);
      }
    }).finally(site.close);
  },
};

process.on("exit", () => rmSync(scratch, { recursive: true }));
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(checks)) {
  await (checks[name] ?? fail(`Choose from ${Object.keys(checks).join(", ")}.`))();
  console.log(`ok: ${name}`);
}
