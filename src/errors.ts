/** Bad usage or bad input. The message names the cause and, where there is one, the place. */
export class InputError extends Error {
  override name = "InputError";
}

/** The GPU is absent, was lost, or refused the work. */
export class GpuError extends Error {
  override name = "GpuError";
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
