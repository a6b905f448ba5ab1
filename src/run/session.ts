import { platform } from "#platform";
import { type Backend, Usage } from "../backends/backend.ts";
import { WasmBackend } from "../backends/wasm/index.ts";
import { GpuError } from "../errors.ts";
import { gramCost } from "../methods/method.ts";
import { methodNamed, optionsFor } from "../methods/registry.ts";
import type { Settings } from "../options.ts";
import type { Frame } from "../table/frame.ts";

/** What one call shares among its steps. */
export interface Session {
  backend: Backend;
  settings: Settings;
  warnings: string[];
  /** Why the CPU is used, where the choice was left open. */
  backendNote?: string;
  warn(message: string): void;
  progress(phase: string, done: number, total: number, fitness?: number): void;
  pause(phase: string, done: number, total: number): Promise<void>;
}

/** Below this much arithmetic the CPU is done before a GPU has started and compiled its shaders. */
const GPU_FLOPS = 4e10;

/** A draw costs about this many passes over every pair of variables in every row. */
const DRAW_PASSES = 20;

export function estimateFlops(settings: Settings, { rows, features }: Frame): number {
  const [long, short] = [Math.max(rows, features.length), Math.min(rows, features.length) + 8];
  const method = methodNamed(settings.method);
  return (
    method.cost(long, short, optionsFor(method, settings)) + gramCost(DRAW_PASSES * (settings.draws ?? 0))(long, short)
  );
}

async function openGpu({ backend, device, threads }: Settings): Promise<Backend | undefined> {
  if (!device && backend !== "gpu" && !(await platform.gpu(true))) return undefined;
  const [{ GpuBackend }, { findAdapter, leaseDevice }] = await Promise.all([
    import("../backends/webgpu/index.ts"),
    import("../backends/webgpu/device.ts"),
  ]);
  if (device) return new GpuBackend({ device, giveBack() {} }, await WasmBackend.open(threads));
  const adapter = await findAdapter(backend !== "gpu");
  if (adapter) return new GpuBackend(await leaseDevice(adapter), await WasmBackend.open(threads));
  if (backend !== "gpu") return undefined;
  throw new GpuError(
    "no WebGPU adapter was found. In Node that takes the optional `webgpu` package and a graphics driver; --backend cpu needs neither",
  );
}

async function runOn<T>(
  backend: Backend,
  settings: Settings,
  flops: number,
  work: (session: Session) => Promise<T>,
  notes: Partial<Session>,
): Promise<T> {
  const { signal, onProgress } = settings;
  backend.signal = backend.host.signal = signal;
  backend.usage = Object.assign(new Usage(), settings.profile ? { phases: {} } : {});
  backend.host.expect(flops);
  const warnings = notes.warnings ?? [];
  const progress = (phase: string, done: number, total: number, fitness?: number) => {
    onProgress?.({ phase, done, total, ...(fitness !== undefined && { fitness }) });
    signal?.throwIfAborted();
  };
  try {
    return await work({
      ...notes,
      backend,
      settings,
      warnings,
      warn: (message) => void (warnings.includes(message) || warnings.push(message)),
      progress,
      pause: (...where) => platform.breathe().then(() => progress(...where)),
    });
  } finally {
    backend.release();
  }
}

/** Runs `work` on the backend that the settings ask for. Under `auto`, work that the GPU fails is done again on the CPU. */
export async function withSession<T>(
  settings: Settings,
  flops: number,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const { backend = "auto", device, threads, signal } = settings;
  signal?.throwIfAborted();
  const notes: Partial<Session> = {};
  if (backend === "gpu" || (backend === "auto" && (device || flops > GPU_FLOPS))) {
    try {
      const gpu = await openGpu(settings);
      if (gpu) return await runOn(gpu, settings, flops, work, {});
      notes.backendNote = "there is no hardware GPU with WebGPU here";
    } catch (error) {
      if (!(error instanceof GpuError) || backend === "gpu") throw error;
      notes.backendNote = error.message;
      notes.warnings = [`The run finished on the CPU, because ${error.message.split("\n")[0]}`];
    }
  } else if (backend === "auto") notes.backendNote = "it is the faster for a job of this size";
  return runOn(await WasmBackend.open(threads), settings, flops, work, notes);
}
