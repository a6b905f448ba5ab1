// Outputs appear whole or not at all: each is written beside its place, and all are renamed into place together.
import {
  accessSync,
  constants,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { open } from "node:fs/promises";
import { hostname } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { InputError, messageOf } from "../errors.ts";
import type { Chunks } from "../platform/types.ts";
import { Random } from "../random.ts";

const SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 };
const factsOf = (path: string) => statSync(path, { throwIfNoEntry: false });
const sameFile = (a?: Stats, b?: Stats) => Boolean(a?.isFile() && a.ino === b?.ino && a.dev === b.dev);

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** A killed run cannot clean up, so the next run for the same output does. */
function scratchPath(target: string): string {
  const prefix = `.${basename(target).slice(0, 40)}.${new Random(0, basename(target)).bits()}.${hostname()}.`;
  for (const name of readdirSync(dirname(target))) {
    const pid = name.startsWith(prefix) && /^(\d+)\.part$/.exec(name.slice(prefix.length))?.[1];
    if (pid && !isRunning(Number(pid))) rmSync(join(dirname(target), name), { force: true });
  }
  return join(dirname(target), `${prefix}${process.pid}.part`);
}

export class Outputs {
  private readonly staged = new Map<string, string>();
  private readonly mode: number;
  private watching = false;

  /** Checks the paths before any work is done. An input is replaced only with `overwrite`. */
  constructor(inputs: string[], paths: (string | undefined)[], overwrite = false) {
    const sources = inputs.filter((path) => path !== "-").map(factsOf);
    // What is made from a private file stays private.
    this.mode = sources.reduce((mode, facts) => mode & (facts?.isFile() ? facts.mode : 0o666), 0o666) | 0o600;
    const named = paths.filter((path) => path !== undefined);
    if (new Set(named.map((path) => resolve(path))).size < named.length)
      throw new InputError("two outputs have the same name");
    for (const path of named.filter((each) => each !== "-")) {
      const folder = dirname(resolve(path));
      if (!factsOf(folder)?.isDirectory()) throw new InputError(`cannot write ${path}: its folder does not exist`);
      const facts = factsOf(path);
      if (facts?.isDirectory()) throw new InputError(`cannot write ${path}: it is a folder`);
      if (!overwrite && sources.some((source) => sameFile(source, facts)))
        throw new InputError(`${path} is an input: choose another name, or add --overwrite`);
      try {
        accessSync(facts ? path : folder, constants.W_OK);
      } catch {
        throw new InputError(`cannot write ${path}: permission denied`);
      }
    }
  }

  async write(path: string, content: Chunks | string): Promise<void> {
    const chunks = typeof content === "string" ? [Buffer.from(content)] : content;
    try {
      await (path === "-" ? writeToStdout(chunks) : this.writeFile(path, chunks));
    } catch (cause) {
      throw (cause as NodeJS.ErrnoException).syscall
        ? new Error(`cannot write ${path === "-" ? "to stdout" : path}: ${messageOf(cause)}`, { cause })
        : cause;
    }
  }

  commit(): void {
    for (const [scratch, target] of this.staged) renameSync(scratch, target);
    this.staged.clear();
  }

  private async writeFile(path: string, chunks: Chunks): Promise<void> {
    const old = factsOf(path);
    // A device or a pipe cannot be replaced, only written to.
    const direct = old && !old.isFile();
    const target = old && !direct ? realpathSync(path) : resolve(path);
    const scratch = direct ? path : scratchPath(target);
    if (!direct) this.stage(scratch, target);
    const handle = await open(scratch, "w", this.mode);
    try {
      if (old && !direct) await handle.chmod(old.mode);
      for await (const chunk of chunks) {
        // A pipe may block, and a signal must still be heard; a file is quicker without the thread pool.
        if (direct) await handle.appendFile(chunk);
        else writeFileSync(handle.fd, chunk);
        await setImmediate();
      }
      // Only a file that replaces another must be on the disk first: a crash could otherwise lose both.
      if (old && !direct) await handle.datasync();
    } finally {
      await handle.close();
    }
  }

  private stage(scratch: string, target: string): void {
    this.staged.set(scratch, target);
    if (this.watching) return;
    this.watching = true;
    process.on("exit", () => this.staged.forEach((_, path) => rmSync(path, { force: true })));
    for (const [signal, number] of Object.entries(SIGNALS)) process.on(signal, () => process.exit(128 + number));
  }
}

async function writeToStdout(chunks: Chunks): Promise<void> {
  process.stdout.on("error", () => {});
  for await (const chunk of chunks)
    await new Promise<void>((done, fail) => process.stdout.write(chunk, (error) => (error ? fail(error) : done())));
}
