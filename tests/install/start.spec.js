// `npm start`, beside the server that these tests are using.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { expect, test } from "@playwright/test";
import { root } from "../../scripts/shell.js";

test.skip(process.platform === "win32", "It ends the server through its process group");

async function addressOf(server) {
  for await (const line of createInterface(server.stdout)) {
    const [address] = line.match(/http:\/\/localhost:\d+\//) ?? [];
    if (address) return address;
  }
  throw new Error("`npm start` ended without serving");
}

test("npm start serves the playground and its manual while the tests run", async ({ page, baseURL }) => {
  test.slow();
  const env = { ...process.env, FORCE_COLOR: "0", NO_COLOR: "1" };
  // Vite allows one server in each mode, and the developer may have one running.
  const server = spawn("npm", ["start", "--", "--mode", "test"], {
    cwd: root,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  try {
    const address = await addressOf(server);
    expect(address).not.toBe(`${baseURL}/`);
    await page.goto(address);
    const [manual] = await Promise.all([
      page.waitForEvent("popup"),
      page.getByRole("link", { name: "Manual" }).click(),
    ]);
    await expect(manual.locator("main [data-figure]").first()).toBeVisible();
    expect((await page.request.get(baseURL)).ok()).toBe(true);
  } finally {
    process.kill(-server.pid);
  }
});
