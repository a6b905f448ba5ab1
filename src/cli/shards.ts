// The two steps that a cluster workflow needs besides fit and apply.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../errors.ts";
import { extensionOf, wrap } from "../formats/index.ts";
import type { TextPiece } from "../formats/text/index.ts";
import { range } from "../math/statistics.ts";
import type { Options } from "../options.ts";
import { integer, settleOne } from "../specs.ts";
import { about, openInput } from "./input.ts";
import { Outputs } from "./outputs.ts";
import { say } from "./terminal.ts";

async function openText(path: string, options: Options) {
  const file = await openInput(path, options);
  if (file.kind !== "text") throw new InputError("only delimited text can be sharded and joined");
  return { utf16: file.utf16, pieces: () => file.pieces(4 << 20) as AsyncIterable<TextPiece> };
}

/** Each shard is the file's head and one run of its rows, so it is a file of the same format. */
export function shardCommand(
  path: string,
  { output, parts: asked, ...options }: Options & { output: string; parts: string },
): Promise<void> {
  const parts = settleOne("parts", integer(1, 10_000), asked);
  const names = range(parts).map((part) => join(output, `${part + 1}.${extensionOf(path) || "txt"}`));
  return about(path, async () => {
    const { utf16, pieces } = await openText(path, options);
    let rows = 0;
    for await (const { table } of pieces()) rows += table.rows;
    if (rows < parts) throw new InputError(`${rows} rows cannot make ${parts} shards`);
    const stale = join(output, `${parts + 1}.${extensionOf(path) || "txt"}`);
    if (existsSync(stale))
      throw new InputError(
        `${stale} is left from a split into more parts, and could be joined by mistake: empty the folder`,
      );
    mkdirSync(output, { recursive: true });
    const outputs = new Outputs([path], names);
    const reader = pieces()[Symbol.asyncIterator]();
    let next = await reader.next();
    const head = next.value.bytes.subarray(0, next.value.headLength);
    let [before, done] = [0, head.length];
    async function* upTo(end: number): AsyncIterable<Uint8Array> {
      yield head;
      for (; !next.done; next = await reader.next(), done = 0) {
        const { bytes, table, rowStart } = next.value;
        if (end < before + table.rows) return yield bytes.subarray(done, (done = rowStart(end - before)));
        yield bytes.subarray(done);
        before += table.rows;
      }
    }
    for (const [part, name] of names.entries())
      await outputs.write(name, wrap(upTo(Math.floor(((part + 1) * rows) / parts)), name, utf16));
    await outputs.commit();
    say(`${output}: ${parts} shards of about ${Math.round(rows / parts)} rows.`);
  });
}

export async function joinCommand(
  paths: string[],
  { output, ...options }: Options & { output: string },
): Promise<void> {
  const outputs = new Outputs(paths, [output]);
  // A shell lists 10 before 2.
  const numbered = paths.every((path) => path.replace(/\d+/g, "") === paths[0].replace(/\d+/g, ""));
  const ordered = numbered ? paths.toSorted((a, b) => a.localeCompare(b, "en", { numeric: true })) : paths;
  const open = (path: string) => about(path, () => openText(path, options));
  let head: Uint8Array | undefined;
  async function* joined() {
    for (const path of ordered) {
      const reader = (await open(path)).pieces()[Symbol.asyncIterator]();
      const read = () => about(path, () => reader.next());
      for (let next = await read(), first = true; !next.done; next = await read(), first = false) {
        const { bytes, headLength } = next.value;
        const own = bytes.subarray(0, headLength);
        if (!head) yield (head = own);
        if (first && Buffer.compare(own, head) !== 0)
          throw new InputError(`${path} has another header than ${ordered[0]}`);
        yield bytes.subarray(headLength);
      }
    }
  }
  await outputs.write(output, wrap(joined(), output, (await open(ordered[0])).utf16));
  await outputs.commit();
  say(`${output}: joined ${paths.length} shards.`);
}
