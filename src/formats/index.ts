// Opens a file by its content, and writes it by the output's name.
import { InputError } from "../errors.ts";
import type { Chunks } from "../platform/types.ts";
import type { Changes } from "../table/changes.ts";
import { listSome } from "../table/table.ts";
import { writeDelimited, writeStacked } from "./convert.ts";
import {
  chunksOf,
  collect,
  type Document,
  MOST_BYTES,
  type ReadOptions,
  type Source,
  sourceOf,
  startsWith,
} from "./document.ts";
import { readText, streamText } from "./text/index.ts";
import { fromUtf16, gunzip, gzip, isGzip, toUtf16, type Utf16, utf16Of } from "./wrapping.ts";

const MAGIC = { npy: "\x93NUMPY", parquet: "PAR1", xlsx: "PK\x03\x04", h5ad: "\x89HDF" };
const REFUSED = {
  "\xd0\xcf\x11\xe0": "an old .xls workbook: save it as .xlsx",
  BZh9: "bzip2: unpack it first",
  "\xfd7zXZ": "xz: unpack it first",
  "\x28\xb5\x2f\xfd": "zstd: unpack it first",
};

export type Kind = keyof typeof MAGIC | "text";

export interface OpenFile {
  kind: Kind;
  utf16?: Utf16;
  /** The text's bytes, unpacked and in UTF-8 if they were UTF-16. */
  content(): Chunks;
  /** Whether the content takes more than this many bytes. */
  exceeds(bytes: number): Promise<boolean>;
  whole(): Promise<Document>;
  /** Pieces of about `size` bytes; a workbook or AnnData file is always one. */
  pieces(size: number): AsyncIterable<Document>;
}

export async function openFile(given: Source, options: ReadOptions): Promise<OpenFile> {
  if (given.size === 0) throw new InputError("the file is empty");
  let source = given;
  let head = await source.read(0, Math.min(source.size, 8));
  let packed = isGzip(head);
  const unpacked = (): Chunks => (packed ? gunzip(chunksOf(source, 1 << 16), source.size) : chunksOf(source, 1 << 20));
  if (packed) for await (head of unpacked()) if (head.length > 0) break;
  const refused = Object.entries(REFUSED).find(([magic]) => startsWith(head, magic));
  if (refused) throw new InputError(`this binary file is ${refused[1]}`);
  const binary = (Object.keys(MAGIC) as (keyof typeof MAGIC)[]).find((name) => startsWith(head, MAGIC[name]));
  // A table may well begin with the gene PAR1.
  const kind: Kind = binary === "parquet" && head[4] !== 0x15 ? "text" : (binary ?? "text");
  if (packed && kind !== "text") [source, packed] = [sourceOf(await collect(unpacked(), MOST_BYTES)), false];
  const utf16 = utf16Of(head);
  const content = () => (utf16 ? fromUtf16(unpacked(), utf16) : unpacked());
  let held: Uint8Array | undefined;
  const bytes = async () => {
    if (source.size > MOST_BYTES) throw new InputError("the file is past the limit of 2 GB in memory");
    return held ?? (packed || utf16 ? collect(content(), MOST_BYTES) : source.read(0, source.size));
  };

  async function* pieces(size: number): AsyncIterable<Document> {
    if (kind === "npy") yield* (await import("./npy.ts")).readNpy(source, size / 8);
    else if (kind === "parquet") yield* (await import("./parquet.ts")).readParquet(source, size / 8);
    else if (kind === "xlsx") yield (await import("./xlsx/index.ts")).readXlsx(await bytes(), options);
    else if (kind === "h5ad") yield (await import("./h5ad.ts")).readH5ad(await bytes());
    else if (size < Infinity) yield* streamText(content(), options, size);
    else yield readText(await bytes(), options);
  }

  return {
    kind,
    utf16,
    content,
    pieces,
    async exceeds(limit) {
      if (kind === "parquet") return (await import("./parquet.ts")).cellsIn(source).then((cells) => 8 * cells > limit);
      if (!packed || held) return (held?.length ?? source.size) > limit;
      const parts = [];
      let size = 0;
      for await (const chunk of content()) if (parts.push(chunk) && (size += chunk.length) > limit) return true;
      held = await collect(parts);
      return false;
    },
    async whole() {
      for await (const document of pieces(Infinity)) return document;
      throw new InputError("there are no data rows");
    },
  };
}

export const extensionOf = (name: string): string =>
  /\.([a-z\d]+)(\.gz)?$/i.exec(name.replace(/\.gz$/i, ""))?.[1].toLowerCase() ?? "";

export function defaultOutputName(name: string, stacked = false): string {
  const [, stem, extension = "", gz = ""] = /^(.*?)(\.[a-z\d]{1,8})??(\.gz)?$/is.exec(name)!;
  return `${stem}.imputed${stacked && !/^\.(csv|tsv|txt)$/i.test(extension) ? ".tsv" : extension}${gz}`;
}

/** The delimiter that the output's name asks for, if that is a conversion. */
export function conversion(
  file: OpenFile,
  document: Document,
  inputName: string,
  outputName: string,
): string | undefined {
  const [from, to] = [extensionOf(inputName), extensionOf(outputName)];
  const delimiter = ({ csv: ",", tsv: "\t" } as Record<string, string | undefined>)[to];
  if (delimiter)
    return (from === to && file.kind === "text") || document.delimiter === delimiter ? undefined : delimiter;
  const foreign = Object.hasOwn(MAGIC, to)
    ? to !== file.kind
    : /^(gct|arff|pcl|cdt|xls)$/.test(to) && to !== from && document.delimiter !== undefined;
  if (foreign || (file.kind !== "text" && to === "txt"))
    throw new InputError(
      `${document.format} cannot be written as .${to}: the output keeps the input's format, or is .csv or .tsv`,
    );
  return undefined;
}

export const leftBehind = ({ extras }: Document): string[] =>
  extras.length > 0 ? [`The output is only the table, without ${listSome(extras, 8)}.`] : [];

export async function* writeDocument(
  document: Document,
  changes: Changes,
  delimiter: string | undefined,
  first = true,
  last = true,
): AsyncIterable<Uint8Array> {
  if (delimiter) return yield* writeDelimited(document.table, changes, { delimiter }, first);
  yield* document.write(changes);
  if (last) yield* document.close?.() ?? [];
}

export function writeDraws(document: Document, draws: Changes[], delimiter: string | undefined): Chunks {
  const { table } = document;
  return writeStacked(
    table,
    draws,
    delimiter ? { delimiter } : { delimiter: document.delimiter ?? "\t", decimalComma: table.decimalComma },
  );
}

/** UTF-16 again if the input was and its format is kept; gzip if the name says so. */
export function wrap(chunks: Chunks, name: string, utf16?: Utf16): Chunks {
  const encoded = utf16 ? toUtf16(chunks, utf16) : chunks;
  return /\.gz$/i.test(name) ? gzip(encoded) : encoded;
}
