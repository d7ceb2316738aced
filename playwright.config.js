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
  globalSetup: "./tests/site.js",
});
