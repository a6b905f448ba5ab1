import { GpuError, messageOf } from "../../errors.ts";
import { remembered } from "../../maps.ts";
import { Backend, type Host, type Step, type Words } from "../backend.ts";
import type { Arguments, Buffer, KernelName, SharedName } from "../kernels.ts";
import { describeAdapter, type Lease } from "./device.ts";
import { type Dispatch, plans, slowness } from "./plans.ts";
import { shaderSource, signatureOf } from "./shaders.ts";

interface GpuBuffer extends Buffer {
  handle: GPUBuffer;
}

type Program = ReturnType<typeof signatureOf> & { pipeline: GPUComputePipeline };

type GpuStep = Step & ({ dispatches: Required<Dispatch>[] } | { clear: GPUBuffer } | { write(): void });

// Node has no GPUBufferUsage global.
const [MAP_READ, COPY_SRC, COPY_DST, UNIFORM, STORAGE] = [1, 4, 8, 64, 128];
const UNIFORM_BYTES = 256;
const PASSAGE_WORDS = 2 ** 18;
/** About 100 ms on an integrated GPU; a longer submission freezes the desktop. */
const SUBMISSION_FLOPS = 2e10;
const SUBMISSION_STEPS = 256;
/** The host waits after this many submissions, so that a request to stop is heard. */
const UNSETTLED_SUBMISSIONS = 6;

const programs = new WeakMap<GPUDevice, Map<string, Program>>();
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
  private readonly passage = new Uint32Array(PASSAGE_WORDS);
  private unsettledFlops = 0;

  constructor(
    private readonly lease: Lease,
    readonly host: Host,
  ) {
    super();
    const { device } = lease;
    this.device = device;
    this.adapter = describeAdapter(device.adapterInfo);
    const bytes = Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize);
    this.maxLength = Math.min(Math.floor(bytes / 4), 2 ** 26);
    if (!programs.has(device)) {
      const loss: { reason?: string } = {};
      void device.lost.then((info) => (loss.reason = info.message || info.reason));
      losses.set(device, loss);
      programs.set(device, new Map());
    }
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
    const words = new Uint32Array(data.buffer, data.byteOffset, data.length);
    // Dawn for Node crashes on shared memory, which the host's is, so the words go through a plain array.
    const write = () => {
      for (let at = 0; at < words.length; at += PASSAGE_WORDS) {
        const piece = words.subarray(at, at + PASSAGE_WORDS);
        this.passage.set(piece);
        this.device.queue.writeBuffer(handle, 4 * (offset + at), this.passage.buffer, 0, piece.byteLength);
      }
    };
    this.enqueue({ name: "transfer", flops: 0, write });
  }

  clear(buffer: Buffer): void {
    this.enqueue({ name: "transfer", flops: 0, clear: (buffer as GpuBuffer).handle });
  }

  block(cells: Float32Array, starts: Uint32Array, columns: Uint32Array): Buffer {
    const block = this.allocate(cells.length + starts.length + columns.length);
    this.write(block, cells);
    this.write(block, starts, cells.length);
    this.write(block, columns, cells.length + starts.length);
    return block;
  }

  override scope<T>(work: () => T | Promise<T>): Promise<T> {
    return this.host.scope(() => super.scope(work));
  }

  release(): void {
    for (const handle of this.buffers.splice(0)) handle.destroy();
    for (const { handle } of this.kept.values()) handle.destroy();
    this.lease.giveBack();
    this.host.release();
  }

  protected launch<K extends KernelName>(name: K, args: Arguments<K>, flops: number): GpuStep {
    const plan = plans[name as SharedName](args as never, (key, length) => this.keep(key, length));
    const dispatches = (typeof plan === "number" ? [{ groups: plan }] : plan)
      .filter(({ groups }) => groups > 0)
      .map((own) => ({ shader: name, constants: {}, ...own, with: { ...args, ...own.with } }));
    return { name, flops, dispatches };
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
      const weight = step.flops * (slowness[step.name] ?? 1);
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
    const words = new DataView(new ArrayBuffer(UNIFORM_BYTES * count));
    const uniforms = device.createBuffer({ size: words.byteLength, usage: UNIFORM | COPY_DST });
    const encoder = device.createCommandEncoder();
    let offset = 0;
    for (const step of steps) {
      if ("clear" in step) encoder.clearBuffer(step.clear);
      for (const { shader, constants, groups, with: args } of "dispatches" in step ? step.dispatches : []) {
        const { pipeline, sizes, buffers } = this.program(shader, constants);
        sizes.forEach(({ name, isReal }, i) =>
          words[isReal ? "setFloat32" : "setUint32"](offset + 4 * i, args[name] as number, true),
        );
        const resources = [
          { buffer: uniforms, offset, size: UNIFORM_BYTES },
          ...buffers.map((name, slot) => ({
            buffer: ((args[name] ?? this.keep(`unused ${slot}`, 4)) as GpuBuffer).handle,
          })),
        ];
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
    device.queue.writeBuffer(uniforms, 0, words.buffer);
    device.queue.submit([encoder.finish()]);
    uniforms.destroy();
  }

  private program(shader: string, constants: Record<string, number>): Program {
    const label = [shader, ...Object.values(constants)].join(" ");
    return remembered(programs.get(this.device)!, label, () => {
      const code = shaderSource(shader);
      const compute = { module: this.device.createShaderModule({ label, code }), constants };
      return { ...signatureOf(code), pipeline: this.device.createComputePipeline({ label, layout: "auto", compute }) };
    });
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
