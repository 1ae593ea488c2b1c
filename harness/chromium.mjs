import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ROOT } from "./paths.mjs";

const PROGRAMS = ["chromium", "chromium-browser"];
const NO_BACKGROUND_TRAFFIC = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
];

/** A headless Playwright browser: the Chromium on PATH, else the one that Playwright downloaded. */
export async function launchBrowser(args = []) {
  const { chromium } = await import("playwright-core"); // Slow to load, and most tests need none.
  return chromium.launch({
    executablePath: chromiumOnPath(),
    args: ["--disable-gpu", ...NO_BACKGROUND_TRAFFIC, ...args],
  });
}

/** Saves a page as `build/screenshots/<name>.png` and returns that path. */
export async function screenshot(page, name, options) {
  const path = join(ROOT, "build", "screenshots", `${name}.png`);
  await page.screenshot({ path, fullPage: true, ...options });
  return path;
}

function chromiumOnPath() {
  const dirs = (process.env.PATH ?? "").split(delimiter);
  return PROGRAMS.flatMap((program) => dirs.map((dir) => join(dir, program))).find(existsSync);
}
