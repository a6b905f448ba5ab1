// Opens a file under the settings, and decides whether it is held in memory or streamed.
import { InputError } from "../errors.ts";
import type { Source } from "../formats/document.ts";
import { type OpenFile, openFile } from "../formats/index.ts";
import { MOST_VARIABLES } from "../methods/method.ts";
import type { Settings } from "../options.ts";
import { mayBeLong } from "../plan/long.ts";
import { choosers } from "../plan/sheets.ts";
import { streamObstacle } from "./model.ts";
import { pieceSize } from "./stream.ts";

/** A file, and the name that its output's name and format follow. */
export interface Input {
  name: string;
  source: Source;
}

const DEFAULT_MEMORY = 1e9;
/** Working in memory takes about this many times a file's size. */
const MEMORY_PER_BYTE = 9;
/** A very wide file stays in memory up to this size, so that its rows can be the variables. */
const MOST_WIDE_BYTES = 1.5e9;

export function memoryOf({ memory }: Settings): number {
  if (memory === undefined) return DEFAULT_MEMORY;
  const [, amount, unit] = /^([\d.]+)\s*([kmgt]?)i?b?$/i.exec(memory) ?? [];
  // A bare number is megabytes, as schedulers count, unless it is so large that it must be bytes.
  const bytes =
    Number(amount) * (unit ? 1000 ** (1 + "kmgt".indexOf(unit.toLowerCase())) : Number(amount) >= 1e6 ? 1 : 1e6);
  if (!(bytes >= 1e6))
    throw new InputError(`--memory takes a size of at least 1M, such as 500M or 8G, not "${memory}"`);
  return bytes;
}

export function open(source: Source, settings: Settings, commaByDefault?: boolean): Promise<OpenFile> {
  const { sheet, layer, header, decimal } = settings;
  return openFile(source, {
    sheet,
    layer,
    header,
    decimal,
    commaByDefault,
    memory: memoryOf(settings),
    choose: choosers,
  });
}

/**
 * The columns' names, if the file must stream. Unless --memory insists, a job that streaming cannot do, or does badly,
 * stays in memory.
 */
export async function namesIfStreamed(file: OpenFile, settings: Settings): Promise<string[] | undefined> {
  const memory = memoryOf(settings);
  if (!(await file.exceeds(memory / MEMORY_PER_BYTE))) return undefined;
  for await (const { table } of file.pieces(pieceSize(memory))) {
    const { names, hints } = table;
    const obstacle =
      streamObstacle(settings) ?? (mayBeLong(names, settings) && "a long matrix needs the whole table at once");
    if (obstacle && settings.memory)
      throw new InputError(`the file does not fit in --memory, and cannot be streamed: ${obstacle}`);
    // A sparse file says nothing of how large it is when dense, so it keeps near the budget.
    const staysWide =
      !settings.memory &&
      names.length > MOST_VARIABLES &&
      !(await file.exceeds(hints.sparse ? memory / 2 : MOST_WIDE_BYTES));
    return obstacle || staysWide ? undefined : names;
  }
  return undefined;
}
