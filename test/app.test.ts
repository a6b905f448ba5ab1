import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import axe from "axe-core";
import sirv from "sirv";
import { afterAll, beforeAll, expect, test } from "vitest";
import { choose, imputeInPage, launch, serveApp } from "./support/browser.mjs";
import { matrixText, workspace } from "./support/files.ts";

const { path, read, run, write } = workspace();
const HOSTILE = "<img src=x onerror=alert(1)>";
write("matrix.tsv", matrixText(200, 8).replace("s0", HOSTILE));
write("bad.tsv", "id\ta\tb\nx\t1\t2\ny\t2\nz\t3\t4\n");

let browsers, app, plain;
beforeAll(async () => {
  browsers = { gpu: await launch({ webgpu: true }), cpu: await launch({ webgpu: false }) };
  app = await serveApp();
  // Any static host, without the headers that threads need.
  plain = createServer(sirv("dist/app"));
  await once(plain.listen(0, "127.0.0.1"), "listening");
});
afterAll(async () => {
  app?.stop();
  plain?.close();
  await Promise.all(Object.values(browsers ?? {}).map((browser) => browser.close()));
});

async function visit(backend, url) {
  const page = await browsers[backend].newPage();
  const seen = { problems: [], requests: [] };
  page.on("pageerror", (error) => seen.problems.push(error.message));
  page.on("dialog", (dialog) => seen.problems.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => seen.requests.push(request.url()));
  await page.goto(url);
  return { page, seen, text: (selector) => page.$eval(selector, (element) => element.textContent) };
}

const downloaded = async (page, index = 0) =>
  page.evaluate(async (i) => (await fetch(document.querySelectorAll("#downloads a")[i].href)).text(), index);
const setOption = (page, name, value) =>
  page.$eval(
    `[name="${name}"]`,
    (control, own) => Object.assign(control, { value: own }).dispatchEvent(new Event("change")),
    value,
  );

test.each([
  ["gpu", true],
  ["gpu", false],
  ["cpu", true],
  ["cpu", false],
])("all five steps on the %s, threads %s: the download is the command's output", async (backend, threads) => {
  const url = threads ? app.url : `http://127.0.0.1:${plain.address().port}/`;
  const { page, seen, text } = await visit(backend, url);
  await choose(page, path("bad.tsv"));
  expect(await text("#read-error")).toMatch(/bad.tsv: line 3 .* has 2 fields/);
  await choose(page, path("matrix.tsv"));
  expect(await text("#shape")).toMatch(/200 rows × 9 columns, \d+ gaps/);
  expect(await text("#roles")).toContain(HOSTILE);
  await page.waitForSelector("#gap-plots figure");
  if (backend === "gpu")
    for (const [name, value] of [
      ["backend", "gpu"],
      ["method", "emma"],
    ])
      await setOption(page, name, value);
  await imputeInPage(page);
  expect(await text("#status")).toMatch(
    backend === "gpu"
      ? /on the GPU \(\w/
      : threads
        ? /on the CPU \(.*threads?\), because/
        : /on the CPU \(.* 1 thread\)/,
  );
  expect(await text("#verdict")).toMatch(/Expected error/);
  await page.hover("#fill-map canvas");
  await page.waitForFunction(() =>
    /known|standard error/.test(document.querySelector("#fill-map .readout").textContent),
  );
  expect(run((await text("#command")).replace("webgpu-impute ", "")).status).toBe(0);
  expect(await downloaded(page)).toBe(read("matrix.imputed.tsv"));
  expect(await downloaded(page, 2)).toMatch(/<svg/);
  expect([
    seen.problems,
    await page.$$("main img"),
    seen.requests.filter((each) => !each.startsWith(url) && !each.startsWith("blob:")),
  ]).toEqual([[], [], []]);
  await page.close();
});

test("a role can be changed, a run cancelled, and methods compared", async () => {
  const { page, text } = await visit("cpu", app.url);
  await choose(page, path("matrix.tsv"));
  await setOption(page, "role 2", "");
  await page.waitForFunction(() => document.querySelector("#roles-summary").textContent.includes("7 of numbers"));
  for (const [name, value] of [
    ["iterations", "1000000"],
    ["tolerance", "0"],
  ])
    await setOption(page, name, value);
  await page.click("#impute");
  await page.waitForFunction(() => document.querySelector("#status").textContent === "Fitting…");
  await page.click("#cancel");
  await page.waitForFunction(() => document.querySelector("#status").textContent === "Cancelled.");
  for (const name of ["iterations", "tolerance"]) await setOption(page, name, "");
  await imputeInPage(page);
  expect(await text("#command")).toBe("webgpu-impute matrix.tsv --columns 2-2,4-9");
  await page.$eval("#compare", (button) => button.click());
  expect(await (await page.waitForSelector("#comparison figure")).evaluate((figure) => figure.textContent)).toMatch(
    /emma/,
  );
  await page.close();
});

test.each(["light", "dark"])(
  "by keyboard alone, 400 px wide and %s, every page works and axe finds nothing serious",
  async (value) => {
    const { page, text } = await visit("cpu", app.url);
    await page.setViewport({ width: 400, height: 700 });
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
    const press = async (selector, key = "Enter") => {
      await page.waitForSelector(selector, { visible: true });
      for (let tabs = 0; tabs < 100 && !(await page.$(`${selector}:focus`)); tabs++) await page.keyboard.press("Tab");
      await page.keyboard.press(key);
    };
    const audit = async () => {
      await page.$$eval("details", (all) => all.forEach((each) => (each.open = true)));
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => globalThis.axe.run());
      expect(
        violations
          .filter(({ impact }) => /serious|critical/.test(impact))
          .map(({ id, nodes }) => `${id} ${nodes[0].html}`),
      ).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(400);
    };
    await press('[data-example="trial"]');
    await press("#impute");
    await page.waitForSelector("#downloads a");
    await press("#fill-map canvas", "ArrowDown");
    await page.waitForFunction(() => document.querySelector("#fill-map .readout").textContent.startsWith("P1,"));
    expect(await text("#result")).toMatch(/tipping delta[^]*Patients with missed visits/);
    await audit();
    for (const [name, button, result] of [
      ["cuckoo", "#start", "#accuracy figure"],
      ["bench", "#quick", "#downloads a"],
    ]) {
      await page.goto(`${app.url}${name}.html`);
      await press(button);
      await page.waitForSelector(result);
      await audit();
    }
    expect(JSON.parse(await downloaded(page)).jobs[0].cpu.seconds).toBeGreaterThan(0);
    await page.close();
  },
);

test("the first screen needs under 300 kB of compressed script, and the server listens on loopback", async () => {
  const { page, seen } = await visit("cpu", app.url);
  const scripts = seen.requests
    .filter((url) => url.endsWith(".js"))
    .map((url) => gzipSync(readFileSync(`dist/app${new URL(url).pathname}`)).length);
  expect(scripts.length).toBeGreaterThan(0);
  expect(scripts.reduce((a, b) => a + b)).toBeLessThan(300e3);
  expect(app.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
  await page.close();
});
