import { defineConfig } from "@playwright/test";
import { chromiumOptions } from "./scripts/browsers.js";

export default defineConfig({
  testDir: "tests",
  testMatch: "**/*.spec.{js,ts}",
  forbidOnly: Boolean(process.env.CI),
  workers: 1,
  timeout: 60_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: { baseURL: process.env.WARMLINE_SITE, launchOptions: chromiumOptions() },
  // The server takes any free port. Playwright puts the named group in the tests' environment.
  webServer: {
    command: "npx vite preview --port 0",
    env: { FORCE_COLOR: "0", NO_COLOR: "1" },
    wait: { stdout: /(?<warmline_site>http:\/\/localhost:\d+)/ },
  },
});
