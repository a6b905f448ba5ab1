import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { sharedKernels as kernels } from "../src/backends/kernels.ts";
import { WasmBackend } from "../src/backends/wasm/index.ts";
import { GpuBackend } from "../src/backends/webgpu/index.ts";
import { plans } from "../src/backends/webgpu/plans.ts";
import { shaderSource, signatureOf } from "../src/backends/webgpu/shaders.ts";
import { generateMatrix, GpuError, impute } from "../src/index.ts";
import { defaultDevice } from "./support/gpu.ts";
import { rms } from "./support/oracle.ts";
import { routineChecks, TOLERANCE } from "./support/routines.ts";

let device;
beforeAll(async () => void (device = await defaultDevice()));
afterAll(() => device.destroy());

describe.each(["cpu", "gpu"])("on the %s", (kind) => {
  test.each(Object.keys(routineChecks))("%s", async (name) => {
    const backend =
      kind === "gpu" ? new GpuBackend({ device, giveBack() {} }, await WasmBackend.open()) : await WasmBackend.open();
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

const lend = (_, length) => ({ length });
const dispatchesOf = (name, sizes) => {
  const { integers, reals, buffers } = kernels[name];
  const args = { ...Object.fromEntries([...integers, ...reals, ...buffers].map((key) => [key, 8])), ...sizes };
  const plan = plans[name](args, lend);
  return (Array.isArray(plan) ? plan : [{ groups: plan }]).map((own) => ({ ...own, with: { ...args, ...own.with } }));
};

test.each(Object.keys(kernels))("%s's shaders are given everything that they name", (name) => {
  for (const dispatch of dispatchesOf(name, { mostGaps: 100, depth: 1e5, splits: 1, accumulate: 0 })) {
    const { sizes, buffers } = signatureOf(shaderSource(dispatch.shader ?? name));
    expect(Object.keys(dispatch.with)).toEqual(expect.arrayContaining([...sizes.map((size) => size.name), ...buffers]));
  }
});

test.each([
  ["shrink", { components: 2, variables: 2000, stride: 2008 }, 900],
  ["centroids", { clusters: 3, variables: 1e6 }, 1000],
  ["fitness", { cuckoos: 1, variables: 1000, rows: 1e4 }, 400],
  ["multiply", { rows: 50, columns: 8, depth: 1e6, splits: 1, accumulate: 0 }, 1000],
  ["smallest", { queries: 1000, candidates: 1e5 }, 1000],
  ["rowCosts", { cuckoos: 1, rows: 5000, nestStride: 1e5, pitch: 1024 }, 2000],
  ["gapMoments", { cuckoos: 8, variables: 30, stride: 32, rows: 1e5, nestStride: 3e5 }, 1900],
])("%s spreads a few long items over the GPU", (name, sizes, workgroups) => {
  expect(dispatchesOf(name, sizes)[0].groups).toBeGreaterThanOrEqual(workgroups);
});

test("a row of too many gaps is a GpuError, which sends the job to the CPU", () => {
  expect(dispatchesOf("condition", { mostGaps: 1024 }).at(-2).constants).toEqual({ SIDE: 16 });
  expect(() => dispatchesOf("condition", { mostGaps: 1025 })).toThrow(GpuError);
});
