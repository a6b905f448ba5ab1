import { GpuError, messageOf } from "../../errors.ts";
import { Backend, type Step, type Words } from "../backend.ts";
import { type Arguments, type Buffer, type KernelName, ordered, type Sizes, Wanted } from "../kernels.ts";
import { describeAdapter, type Lease } from "./device.ts";
import {
  conditionPlans,
  drainWorkgroups,
  longestLoops,
  slowness,
  type ShaderName,
  spreadWords,
  workgroups,
} from "./plans.ts";
import { shaderSource } from "./shaders.ts";

interface GpuBuffer extends Buffer {
  handle: GPUBuffer;
}

interface Dispatch {
  shader: string;
  integers: number[];
  reals: number[];
  buffers: (Buffer | undefined)[];
  groups: number;
}

type GpuStep = Step & ({ dispatches: Dispatch[] } | { clear: GPUBuffer } | { write(): void });

// Node has no GPUBufferUsage global.
const [MAP_READ, COPY_SRC, COPY_DST, UNIFORM, STORAGE] = [1, 4, 8, 64, 128];
const UNIFORM_BYTES = 256;
/** About 100 ms on an integrated GPU; a longer submission freezes the desktop. */
const SUBMISSION_FLOPS = 2e10;
const SUBMISSION_STEPS = 256;
/** The host waits after this many submissions, so that a request to stop is heard. */
const UNSETTLED_SUBMISSIONS = 6;
/** A dispatch cannot be interrupted, and one of some seconds makes the driver reset. */
const LONGEST_LOOP = 2.5e6;

const pipelines = new WeakMap<GPUDevice, Map<string, GPUComputePipeline>>();
const losses = new WeakMap<GPUDevice, { reason?: string }>();

export class GpuBackend extends Backend<GpuStep> {
  readonly kind = "gpu";
  readonly adapter: string;
  readonly maxLength: number;
  private readonly device: GPUDevice;
  private readonly buffers: GPUBuffer[] = [];
  /** Buffers that outlive scopes: stand-ins for unused bindings, and kernels' private space. */
  private readonly kept = new Map<string, GpuBuffer>();
  private readonly checks: Promise<GPUError | null>[] = [];
  private unsettledFlops = 0;

  constructor(private readonly lease: Lease) {
    super();
    const { device } = lease;
    this.device = device;
    this.adapter = describeAdapter(device.adapterInfo);
    const bytes = Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize);
    this.maxLength = Math.min(Math.floor(bytes / 4), 2 ** 26);
    if (!pipelines.has(device)) {
      const loss: { reason?: string } = {};
      void device.lost.then((info) => (loss.reason = info.message || info.reason));
      losses.set(device, loss);
      pipelines.set(device, new Map());
    }
  }

  has(name: KernelName): boolean {
    return name in workgroups;
  }

  splits(rows: number, tiles: number): number {
    return Math.max(1, Math.min(Math.ceil(4096 / tiles), Math.floor(rows / 128)));
  }

  allocate(length: number): Buffer {
    const buffer = this.create(length);
    this.buffers.push(buffer.handle);
    return buffer;
  }

  write(buffer: Buffer, data: Words, offset = 0): void {
    if (data.length === 0) return;
    this.usage.bytesUp += data.byteLength;
    const { handle } = buffer as GpuBuffer;
    const write = () =>
      this.device.queue.writeBuffer(handle, 4 * offset, data.buffer, data.byteOffset, data.byteLength);
    this.enqueue({ name: "transfer", flops: 0, write });
  }

  clear(buffer: Buffer): void {
    this.enqueue({ name: "transfer", flops: 0, clear: (buffer as GpuBuffer).handle });
  }

  release(): void {
    for (const handle of this.buffers.splice(0)) handle.destroy();
    for (const { handle } of this.kept.values()) handle.destroy();
    this.lease.giveBack();
  }

  protected launch<K extends KernelName>(name: K, args: Arguments<K>, flops: number): GpuStep {
    const loopOf = longestLoops[name as ShaderName] as ((sizes: unknown) => number) | undefined;
    if (loopOf && loopOf(args) > LONGEST_LOOP) {
      throw new GpuError(
        `this shape would hold the GPU in one ${name} step for seconds, which the CPU backend can do safely`,
      );
    }
    const groups = (workgroups[name as ShaderName] as (sizes: unknown) => number)(args);
    const dispatch = { shader: name, ...ordered(name, args), groups };
    const dispatches =
      name === "condition" ? this.conditioning(dispatch, args as unknown as Sizes<"condition">) : [dispatch];
    return { name, flops, dispatches: groups > 0 ? dispatches : [] };
  }

  /** WGSL has no float atomics, so the spread is summed in fixed point and then drained into `partials`. */
  private conditioning(dispatch: Dispatch, sizes: Sizes<"condition">): Dispatch[] {
    const partials = dispatch.buffers.pop();
    const spreads = sizes.wanted & Wanted.spread;
    const spread = this.keep("spread", spreads ? spreadWords(sizes) : 4);
    const dispatches = conditionPlans(sizes).map(({ shader, groups, scratch }) => ({
      ...dispatch,
      shader,
      groups,
      buffers: [...dispatch.buffers, spread, this.keep("scratch", scratch)],
    }));
    if (!spreads) return dispatches;
    const integers = [sizes.stride, sizes.variables, sizes.components];
    const groups = drainWorkgroups(sizes);
    return [...dispatches, { shader: "drainSpread", integers, reals: [], buffers: [spread, partials], groups }];
  }

  protected async execute(steps: GpuStep[], settle: boolean): Promise<number> {
    let batch: GpuStep[] = [];
    let load = 0;
    const submit = () => {
      if (batch.length > 0) this.guard(() => this.submit(batch));
      this.unsettledFlops += load;
      [batch, load] = [[], 0];
    };
    for (const step of steps) {
      const weight = step.flops * (slowness[step.name as KernelName] ?? 1);
      if ("write" in step || batch.length === SUBMISSION_STEPS || load + weight > SUBMISSION_FLOPS) submit();
      if (this.unsettledFlops > UNSETTLED_SUBMISSIONS * SUBMISSION_FLOPS) {
        await this.settle(() => this.device.queue.onSubmittedWorkDone());
        this.usage.waits++;
      }
      if ("write" in step) this.guard(step.write);
      else batch.push(step);
      load += weight;
    }
    submit();
    if (settle) await this.settle(() => this.device.queue.onSubmittedWorkDone());
    const last = steps.at(-1);
    return last && "dispatches" in last ? (last.dispatches[0]?.groups ?? 0) : 0;
  }

  protected async download(buffer: Buffer, length: number): Promise<ArrayBuffer> {
    const staging = this.guard(() => {
      const target = this.device.createBuffer({ size: 4 * length, usage: MAP_READ | COPY_DST });
      const encoder = this.device.createCommandEncoder();
      encoder.copyBufferToBuffer((buffer as GpuBuffer).handle, 0, target, 0, 4 * length);
      this.device.queue.submit([encoder.finish()]);
      return target;
    });
    try {
      await this.settle(() => staging.mapAsync(MAP_READ));
      return this.guard(() => staging.getMappedRange().slice(0));
    } finally {
      staging.destroy();
    }
  }

  protected mark(): () => void {
    const count = this.buffers.length;
    return () => this.buffers.splice(count).forEach((handle) => handle.destroy());
  }

  private create(length: number): GpuBuffer {
    if (length > this.maxLength) throw new GpuError(`a buffer of ${4 * length} bytes is past this adapter's limit`);
    const size = 16 * Math.max(1, Math.ceil(length / 4));
    return {
      length,
      handle: this.guard(() => this.device.createBuffer({ size, usage: STORAGE | COPY_SRC | COPY_DST })),
    };
  }

  private keep(key: string, length: number): GpuBuffer {
    const old = this.kept.get(key);
    if (old && old.length >= length) return old;
    // Queued steps may still name the old buffer, so it goes with the current scope.
    if (old) this.buffers.push(old.handle);
    const buffer = this.create(Math.max(length, Math.min(this.maxLength, 2 * (old?.length ?? 0))));
    this.kept.set(key, buffer);
    return buffer;
  }

  private submit(steps: GpuStep[]): void {
    const { device } = this;
    const count = steps.reduce((total, step) => total + ("dispatches" in step ? step.dispatches.length : 0), 1);
    const sizes = new ArrayBuffer(UNIFORM_BYTES * count);
    const uniforms = device.createBuffer({ size: sizes.byteLength, usage: UNIFORM | COPY_DST });
    const encoder = device.createCommandEncoder();
    let offset = 0;
    for (const step of steps) {
      if ("clear" in step) encoder.clearBuffer(step.clear);
      for (const { shader, integers, reals, buffers, groups } of "dispatches" in step ? step.dispatches : []) {
        new Uint32Array(sizes, offset).set(integers);
        new Float32Array(sizes, offset + 4 * integers.length).set(reals);
        const resources = [
          { buffer: uniforms, offset, size: UNIFORM_BYTES },
          ...buffers.map((buffer, slot) => ({
            buffer: ((buffer ?? this.keep(`unused ${slot}`, 4)) as GpuBuffer).handle,
          })),
        ];
        const pipeline = this.pipeline(shader);
        const entries = resources.map((resource, binding) => ({ binding, resource }));
        const height = Math.ceil(groups / device.limits.maxComputeWorkgroupsPerDimension);
        const pass = encoder.beginComputePass();
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
        pass.dispatchWorkgroups(Math.ceil(groups / height), height);
        pass.end();
        offset += UNIFORM_BYTES;
      }
    }
    device.queue.writeBuffer(uniforms, 0, sizes);
    device.queue.submit([encoder.finish()]);
    uniforms.destroy();
  }

  private pipeline(shader: string): GPUComputePipeline {
    const cache = pipelines.get(this.device)!;
    if (!cache.has(shader)) {
      const module = this.device.createShaderModule({ label: shader, code: shaderSource(shader) });
      cache.set(shader, this.device.createComputePipeline({ label: shader, layout: "auto", compute: { module } }));
    }
    return cache.get(shader)!;
  }

  /** Error scopes are one stack per device: opening and closing them without a pause keeps calls apart. */
  private guard<T>(action: () => T): T {
    const filters = ["validation", "internal", "out-of-memory"] as const;
    for (const filter of filters) this.device.pushErrorScope(filter);
    try {
      return action();
    } catch (cause) {
      throw new GpuError(`the GPU refused the work: ${messageOf(cause)}`, { cause });
    } finally {
      this.checks.push(...filters.map(() => this.device.popErrorScope().catch(() => null)));
    }
  }

  /** Waits for the device, and throws if anything went wrong on it: a failed dispatch only leaves zeros. */
  private async settle(wait: () => Promise<unknown>): Promise<void> {
    const failure = await wait().then(() => undefined, messageOf);
    const error = (await Promise.all(this.checks.splice(0))).find(Boolean);
    const { reason } = losses.get(this.device)!;
    if (reason !== undefined) throw new GpuError(`the GPU device was lost: ${reason}`);
    if (error || failure !== undefined) throw new GpuError(`the GPU failed: ${error?.message ?? failure}`);
    this.unsettledFlops = 0;
    this.signal?.throwIfAborted();
  }
}
