import { existsSync } from "node:fs";
import { which } from "./shell.js";

const USUAL_PLACES = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
];

/** The installed Chromium or Chrome. Set CHROME to choose another. */
export function findChromium() {
  return process.env.CHROME ?? which("google-chrome", "chromium", "chromium-browser") ?? USUAL_PLACES.find(existsSync);
}

/** Playwright's launch options. Without an installed browser, it uses its own. */
export function chromiumOptions() {
  return { executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] };
}
