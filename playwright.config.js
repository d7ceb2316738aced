import { defineConfig } from "@playwright/test";
import { chromiumOptions } from "./scripts/browsers.js";

const port = Number(process.env.PORT ?? 4173);

export default defineConfig({
  testDir: "tests",
  testMatch: "**/*.spec.{js,ts}",
  forbidOnly: Boolean(process.env.CI),
  workers: 1,
  timeout: 60_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: { baseURL: `http://localhost:${port}`, launchOptions: chromiumOptions() },
  webServer: { command: `npx vite preview --port ${port} --strictPort`, port },
});
