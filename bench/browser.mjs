// The browser path: the built app and library in Chromium.
import { readFileSync } from "node:fs";
import { execFileSync } from "node:child_process";
import sirv from "sirv";
import { createServer } from "node:http";
import { once } from "node:events";
import { choose, imputeInPage, launch, serveApp } from "../test/support/browser.mjs";
import { PEERS, record, THREADS } from "./contenders.mjs";
import { gpuJs } from "./peers/kernels.mjs";

async function withPage(url, work) {
  const browser = await launch({ webgpu: true });
  try {
    const page = await browser.newPage();
    await page.goto(url);
    return await work(page, browser);
  } finally {
    await browser.close();
  }
}

async function withLibrary(work) {
  const serve = sirv("dist/browser", {
    dev: true,
    onNoMatch: (_, response) => response.setHeader("Content-Type", "text/html").end("<p>"),
  });
  const server = createServer((request, response) =>
    serve(
      request,
      response
        .setHeader("Cross-Origin-Opener-Policy", "same-origin")
        .setHeader("Cross-Origin-Embedder-Policy", "require-corp"),
    ),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  return withPage(`http://127.0.0.1:${server.address().port}/`, work).finally(() => server.close());
}

async function timeInPage(rows, columns, options) {
  const { generateMatrix, impute } = await import("/index.js");
  const data = generateMatrix(rows, columns);
  const reports = [];
  while (reports.length < 5 && reports.reduce((total, { seconds }) => total + seconds, 0) < 4)
    reports.push((await impute(data, options)).report);
  return reports.toSorted((a, b) => a.seconds - b.seconds)[reports.length >> 1];
}

export const inChromium = (input, method) =>
  withLibrary(async (page) =>
    record(input, `Chromium, ${method}`, {
      seconds: (
        await page.evaluate(timeInPage, input.rows, input.columns, { method, backend: "cpu", threads: THREADS })
      ).seconds,
    }),
  );

/** Our shaders and gpu.js on the same adapter: seconds for one Gram matrix, and for one cuckoo. */
export const againstGpuJs = (rows, columns) =>
  withLibrary(async (page) => {
    await page.evaluate(readFileSync(`${PEERS}/js/node_modules/gpu.js/dist/gpu-browser.min.js`, "utf8"));
    const theirs = await page.evaluate(gpuJs, rows, columns, 100);
    const { usage, adapter } = await page.evaluate(timeInPage, rows, columns, {
      method: "emma",
      backend: "gpu",
      iterations: 1,
      profile: true,
    });
    return { adapter, ours: usage.phases.gram.seconds, gram: theirs.gram, fitness: theirs.fitness / 100 };
  });

/** Loads, imputes and pans a file in the app: the longest main-thread task, and Chromium's memory after each run. */
export async function inApp(input, runs, method) {
  const app = await serveApp();
  return withPage(app.url, async (page) => {
    await page.evaluate(() => {
      globalThis.longest = 0;
      new PerformanceObserver((list) =>
        list.getEntries().forEach(({ duration }) => (globalThis.longest = Math.max(globalThis.longest, duration))),
      ).observe({ type: "longtask" });
    });
    const start = performance.now();
    await choose(page, input.tsv);
    await page.$eval(
      '[name="method"]',
      (control, value) => Object.assign(control, { value }).dispatchEvent(new Event("change")),
      method,
    );
    const megabytes = [];
    let seconds;
    for (let run = 0; run < runs; run++) {
      await imputeInPage(page);
      seconds ??= (performance.now() - start) / 1000;
      await page.hover("#fill-map canvas");
      await page.mouse.down();
      await page.mouse.move(400, 20, { steps: 30 });
      await page.mouse.up();
      await page.$$eval("#fill-map button", (buttons) => buttons[2].click());
      await new Promise((resolve) => setTimeout(resolve, 1200));
      for (const realm of [page, ...page.workers().filter((worker) => worker.url().startsWith("http"))])
        await realm.evaluate("gc(), gc()");
      const processes = execFileSync("ps", ["-eo", "rss,args"], { encoding: "utf8" })
        .split("\n")
        .filter((line) => line.includes("--type=renderer"));
      megabytes.push(Math.round(Math.max(...processes.map((line) => parseInt(line))) / 1000));
    }
    return record(input, `app, ${method || "auto"}`, {
      seconds,
      megabytes: Math.max(...megabytes),
      byRun: megabytes,
      longestTask: await page.evaluate(() => globalThis.longest),
    });
  }).finally(app.stop);
}
