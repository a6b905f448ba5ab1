/**
 * The task protocol between the calling thread and its helpers. Both functions are sent to helpers as source text,
 * so they may name nothing outside themselves, not even a constant.
 *
 * control: 0 next ticket, 1 end ticket, 2 tasks done, 3 failed
 * job:     0 kernel, 1 first ticket, 2 items per task, 3 items, 4 scratch address, 5 scratch bytes per thread,
 *          6 memory pages, 7 whether scratch goes by task and not by thread, 8 argument count, 9... arguments
 */
export interface Seat {
  memory: WebAssembly.Memory;
  control: Int32Array;
  job: Float64Array;
  kernels: ((...args: number[]) => void)[];
  thread: number;
  pages: number;
}

export interface Invitation {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  names: string[];
  address: number;
  thread: number;
}

/** Claims and runs one task; false if none is left. A job cannot end, or be replaced, while a claim on it is open. */
export function takeTask(seat: Seat): boolean {
  const { control, job } = seat;
  const ticket = Atomics.load(control, 0);
  if (((Atomics.load(control, 1) - ticket) | 0) <= 0) return false;
  if (Atomics.compareExchange(control, 0, ticket, (ticket + 1) | 0) !== ticket) return true;
  try {
    // Growing by nothing makes this thread see what another has grown.
    if (seat.pages !== job[6]) seat.pages = seat.memory.grow(0);
    const task = (ticket - job[1]) | 0;
    const args = [
      task * job[2],
      Math.min((task + 1) * job[2], job[3]),
      job[4] + (job[7] ? task : seat.thread) * job[5],
    ];
    for (let i = 0; i < job[8]; i++) args.push(job[9 + i]);
    seat.kernels[job[0]](...args);
  } catch {
    Atomics.store(control, 3, 1);
  }
  Atomics.add(control, 2, 1);
  return true;
}

export function help({ module, memory, names, address, thread }: Invitation, take: typeof takeTask): never {
  const { exports } = new WebAssembly.Instance(module, { env: { memory } });
  const control = new Int32Array(memory.buffer, address, 16);
  const job = new Float64Array(memory.buffer, address + 64, 56);
  const seat = { memory, control, job, kernels: names.map((name) => exports[name]), thread, pages: 0 } as Seat;
  for (let idle = 0; ; idle++) {
    const end = Atomics.load(control, 1);
    if (take(seat)) idle = 0;
    // The next job usually follows within microseconds, sooner than a sleeping thread wakes.
    else if (idle > 5000) Atomics.wait(control, 1, end);
  }
}

export const helperSource = `(invitation) => (${help.toString()})(invitation, ${takeTask.toString()})`;
