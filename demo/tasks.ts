import { proxy, type Remote, wrap } from "comlink";
import type { Progress, Report } from "webgpu-impute";
import { byId, showError } from "./dom.ts";
import type { Tasks } from "./worker.ts";

let remote: Remote<Tasks> | undefined;

/** The worker, which starts when it is first needed. */
export const tasks = (): Remote<Tasks> =>
  (remote ??= wrap<Tasks>(new Worker(new URL("./worker.ts", import.meta.url), { type: "module" })));

let listener: ((progress: Progress) => void) | undefined;

export interface Controls {
  start: string[];
  cancel?: string;
  status?: string;
}

/** Runs a long task with its progress shown and a way to cancel it. Undefined means that it failed or was cancelled. */
export async function runTask<T>(
  { start, cancel = "cancel", status = "status" }: Controls,
  task: (onProgress: (progress: Progress) => void) => Promise<T>,
  watch?: (progress: Progress) => void,
): Promise<T | undefined> {
  const bar = byId<HTMLProgressElement>("progress");
  const show = (busy: boolean) => {
    const focused = document.activeElement?.id;
    for (const id of start) byId<HTMLButtonElement>(id).disabled = busy;
    byId(cancel).hidden = bar.hidden = !busy;
    if (focused === cancel || start.includes(focused!)) byId(busy ? cancel : start[0]).focus({ preventScroll: true });
  };
  const own = (progress: Progress) => {
    if (listener !== own) return;
    byId(status).textContent = `${progress.phase[0].toUpperCase()}${progress.phase.slice(1)}…`;
    if (progress.total > 1) bar.value = progress.done / progress.total;
    else bar.removeAttribute("value");
    watch?.(progress);
  };
  listener = own;
  own({ phase: "starting", done: 0, total: 0 });
  byId(cancel).onclick = () => tasks().cancel();
  showError("run-error");
  show(true);
  try {
    const result = await task(proxy(own));
    byId(status).textContent = "";
    return result;
  } catch (error) {
    const cancelled = (error as Error).name === "AbortError";
    byId(status).textContent = cancelled ? "Cancelled." : "";
    if (!cancelled) showError("run-error", error);
    return undefined;
  } finally {
    if (listener === own) listener = undefined;
    show(false);
  }
}

export function describeBackend({ backend, adapter, backendNote, seconds }: Report): string {
  const why = backendNote ? `, because ${backendNote}` : "";
  return `Done in ${seconds.toFixed(2)} s on the ${backend.toUpperCase()} (${adapter})${why}.`;
}
