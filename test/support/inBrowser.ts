import { WasmBackend } from "../../src/backends/wasm/index.ts";
import { GpuBackend } from "../../src/backends/webgpu/index.ts";
import { defaultDevice } from "./gpu.ts";
import { routineChecks } from "./routines.ts";

let device;
globalThis.check = async (kind, name) => {
  const backend =
    kind === "gpu"
      ? new GpuBackend({ device: (device ??= await defaultDevice()), giveBack() {} }, await WasmBackend.open())
      : await WasmBackend.open();
  return routineChecks[name](backend).finally(() => backend.release());
};
