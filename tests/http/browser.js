import { execFileSync } from "node:child_process";

import { chromium } from "playwright-core";

/** Headless Chromium, from the PATH. */
export function launchBrowser(...flags) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--no-proxy-server", ...flags],
  });
}
