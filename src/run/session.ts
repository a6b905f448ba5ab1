import { platform } from "#platform";
import { type Backend, type Host, Usage } from "../backends/backend.ts";
import { WasmBackend } from "../backends/wasm/index.ts";
import { GpuError } from "../errors.ts";
import type { Settings } from "../options.ts";

/** What one call shares among its steps. */
export interface Session {
  backend: Backend;
  settings: Settings;
  warnings: string[];
  /** Why the CPU is used, where the choice was left open. */
  backendNote?: string;
  warn(message: string): void;
  progress(phase: string, done: number, total: number): void;
  pause(phase: string, done: number, total: number): Promise<void>;
}

/** Below this much arithmetic the CPU is done before a GPU has started and compiled its shaders. */
const GPU_FLOPS = 4e10;

/** Passes over a rows x variables x variables job that each method makes, roughly. */
const PASSES = {
  auto: 300,
  mixture: 300,
  em: 30,
  emma: 5,
  cuckoo: 5000,
  svd: 50,
  knn: 0,
  lls: 0,
  mean: 0,
  locf: 0,
  downshift: 0,
};

export function estimateFlops(
  { method, population = 0, generations = 25, draws = 0 }: Settings,
  rows: number,
  columns: number,
): number {
  const [long, short] = [Math.max(rows, columns), Math.min(rows, columns) + 8];
  if (method === "knn" || method === "lls") return 8 * long ** 2 * short;
  if (population) return population * generations * long * Math.min(long, 1024) * 4;
  return (PASSES[method] + 20 * draws) * long * short * (method === "svd" ? Math.min(short, 400) : short);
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
  const progress = (phase: string, done: number, total: number) => {
    onProgress?.({ phase, done, total });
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

/** For work that needs no more than the CPU's kernels. */
export async function withHost<T>(work: (host: Host) => Promise<T>, threads?: number): Promise<T> {
  const host = await WasmBackend.open(threads);
  return work(host).finally(() => host.release());
}

/** Starts the CPU's threads now, so that they are running by the time a file has been read. */
export const warmUp = ({ threads }: Settings): Promise<void> =>
  withHost(async (host) => host.expect(Infinity), threads);
