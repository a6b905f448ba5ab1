// The same routines, with the same WGSL and WebAssembly, in Chromium.
import { build } from "vite";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { launch, serveApp } from "./support/browser.mjs";
import { routineChecks, TOLERANCE } from "./support/routines.ts";

let browser, server, page;
beforeAll(async () => {
  const lib = { entry: "test/support/inBrowser.ts", formats: ["iife"], name: "suite" };
  const [{ output }] = await build({
    configFile: "vite.config.ts",
    logLevel: "error",
    mode: "production",
    build: { write: false, minify: false, lib },
  });
  [browser, server] = await Promise.all([launch({ webgpu: true }), serveApp()]);
  page = await browser.newPage();
  await page.goto(server.url);
  await page.evaluate(output[0].code);
});
afterAll(async () => {
  server?.stop();
  await browser?.close();
});

describe.each(["gpu", "cpu"])("on the %s", (kind) => {
  test.each(Object.keys(routineChecks))("%s", async (name) => {
    expect(await page.evaluate((...args) => globalThis.check(...args), kind, name)).toBeLessThan(TOLERANCE);
  });
});
