import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { kernels } from "../src/backends/kernels.ts";
import { WasmBackend } from "../src/backends/wasm/index.ts";
import { GpuBackend } from "../src/backends/webgpu/index.ts";
import { generateMatrix, impute } from "../src/index.ts";
import { defaultDevice } from "./support/gpu.ts";
import { rms } from "./support/oracle.ts";
import { routineChecks, TOLERANCE } from "./support/routines.ts";

let device;
beforeAll(async () => void (device = await defaultDevice()));
afterAll(() => device.destroy());

describe.each(["cpu", "gpu"])("on the %s", (kind) => {
  test.each(Object.keys(routineChecks))("%s", async (name) => {
    const backend = kind === "gpu" ? new GpuBackend({ device, giveBack() {} }) : await WasmBackend.open();
    expect(await routineChecks[name](backend).finally(() => backend.release())).toBeLessThan(TOLERANCE);
  });
});

test.each([
  { method: "emma" },
  { method: "emma", etaKnown: 0.2 },
  { method: "em", errors: true },
  { method: "mixture" },
  { method: "auto" },
  { method: "svd" },
  { method: "knn" },
  { method: "lls" },
  { method: "cuckoo", generations: 3 },
  { method: "cuckoo", preset: "paper", population: 40, clusters: 3, generations: 2 },
])("the GPU's fills are the CPU's to 0.001 deviations: %j", async (options) => {
  const data = generateMatrix(150, 9);
  const [cpu, gpu] = [
    await impute(data, { ...options, backend: "cpu" }),
    await impute(data, { ...options, backend: "gpu", device }),
  ];
  expect([cpu.report.backend, gpu.report.backend]).toEqual(["cpu", "gpu"]);
  const gaps = (values) => values.filter((_, i) => Number.isNaN(data.values[i]));
  expect(rms(gaps(cpu.values), gaps(gpu.values))).toBeLessThan(1e-3);
});

test.each(Object.keys(kernels).filter((name) => !/gapGram|condition/.test(name)))(
  "%s.wgsl declares its arguments in the list's order",
  (name) => {
    const source = readFileSync(`shaders/${name}.wgsl`, "utf8");
    const { integers, reals, buffers } = kernels[name];
    expect(/struct Sizes \{ (.*) \}/.exec(source)[1].split(", ")).toEqual([
      ...integers.map((each) => `${each}: u32`),
      ...reals.map((each) => `${each}: f32`),
    ]);
    expect([...source.matchAll(/var<storage, \w+> (\w+)/g)].map((match) => match[1])).toEqual(buffers);
  },
);
