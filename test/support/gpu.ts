import { findAdapter } from "../../src/backends/webgpu/device.ts";

/** A device with WebGPU's default limits. A missing adapter is a failure, never a skip. */
export async function defaultDevice() {
  const adapter = await findAdapter(false);
  if (!adapter) throw new Error("no WebGPU adapter");
  return adapter.requestDevice();
}
