// `npm run check:install [-- CHECK...]` installs the committed project as users do, outside the checkout, and runs it.
// It compiles everything several times, so `npm test` leaves it out.

import assert from "node:assert/strict";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromiumOptions } from "../../scripts/browsers.js";
import { needChromium, needPython } from "../../scripts/setup.js";
import { at, fail, output, run, target, tools, which } from "../../scripts/shell.js";
import { READ } from "../embed/patterns.js";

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

function pipInstall(name, source, env) {
  const cwd = folder(name);
  run([which("python3", "python"), "-m", "venv", "venv"], { cwd });
  const program = (name) => join(cwd, "venv/bin", name);
  run([program("pip"), "install", source], { cwd, env });
  writeFileSync(join(cwd, "read.pattern"), READ);
  assertRight(JSON.parse(output([program("warmline"), "run", "read.pattern", "--json"], { cwd, env })));
  const script = "import json, warmline; print(json.dumps(warmline.Pattern.load('read.pattern').run()))";
  assertRight(JSON.parse(output([program("python"), "-c", script], { cwd, env })));
}

function withoutRust() {
  const folders = process.env.PATH.split(delimiter).filter((bin) => !which("cargo").startsWith(bin));
  return { PATH: folders.join(delimiter) };
}

const checks = {
  async tarball() {
    const packed = folder("packed");
    run(["npm", "pack", "--pack-destination", packed]);
    const packages = [join(packed, readdirSync(packed)[0]), `vite@${devDependencies.vite}`];
    await checkViteApp(installAndSimulate("tarball", packages, withoutRust()));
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

  wheel() {
    const built = folder("built");
    run([needPython(), "-m", "pip", "wheel", "--wheel-dir", built, "."]);
    pipInstall("wheel", join(built, readdirSync(built)[0]), withoutRust());
  },

  "pip-git"() {
    pipInstall("pip-git", `git+${gitUrl()}`);
  },
};

process.on("exit", () => rmSync(scratch, { recursive: true }));
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(checks)) {
  await (checks[name] ?? fail(`Choose from ${Object.keys(checks).join(", ")}.`))();
  console.log(`ok: ${name}`);
}
