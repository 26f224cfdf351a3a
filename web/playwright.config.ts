import { defineConfig } from "@playwright/test";
import { execSync } from "node:child_process";

export default defineConfig({
  testDir: "browser",
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  projects: [
    { name: "tests", testMatch: "*.spec.ts" },
    { name: "bench", testMatch: "*.bench.ts" },
  ],
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 20_000,
    screenshot: "only-on-failure",
    permissions: ["clipboard-read", "clipboard-write"],
    launchOptions: {
      executablePath: execSync("command -v chromium").toString().trim(),
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
});
