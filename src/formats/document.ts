import { InputError, messageOf } from "../errors.ts";
import type { Chunks } from "../platform/types.ts";
import type { Changes } from "../table/changes.ts";
import type { Table } from "../table/table.ts";

/** Decides among a file's tables, where no option does. A reader only lists them. */
export interface Choosers {
  /** `size` is about how many numbers it holds. */
  sheet(sheets: { name: string; hidden: boolean; size(): number }[]): string;
  layer(layers: { name: string; hasGaps(): boolean }[]): string;
}

export interface ReadOptions {
  sheet?: string;
  layer?: string;
  /** auto, yes, no, or the row's number. */
  header?: string;
  decimal?: "auto" | "point" | "comma";
  commaByDefault?: boolean;
  /** The budget in bytes. */
  memory?: number;
  choose: Choosers;
}

/** A file, or a run of its rows, that can be written again with some cells changed. */
export interface Document {
  format: string;
  table: Table;
  /** What it holds besides the table, all of which a conversion leaves behind. */
  extras: string[];
  /** Set where the file is a plain delimited table. */
  delimiter?: string;
  /** Of a piece: that piece's bytes alone. */
  write(changes: Changes): Chunks;
  /** Of the last piece: whatever ends the file. */
  close?(): Chunks;
}

/** A file that can be read from any place, and more than once. */
export interface Source {
  size: number;
  read(offset: number, length: number): Promise<Uint8Array>;
  /** Throws if it has been written to since it was opened. */
  confirmUnchanged?(): Promise<void>;
}

export const sourceOf = (bytes: Uint8Array | Blob): Source =>
  bytes instanceof Uint8Array
    ? { size: bytes.length, read: async (offset, length) => bytes.subarray(offset, offset + length) }
    : {
        size: bytes.size,
        read: async (offset, length) => new Uint8Array(await bytes.slice(offset, offset + length).arrayBuffer()),
      };

export async function* chunksOf(source: Source, size: number): AsyncIterable<Uint8Array> {
  for (let offset = 0; offset < source.size; offset += size)
    yield await source.read(offset, Math.min(size, source.size - offset));
}

export function concatenate(parts: Uint8Array[]): Uint8Array {
  if (parts.length === 1) return parts[0];
  const whole = new Uint8Array(parts.reduce((total, part) => total + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/** The most bytes that are held at once. */
export const MOST_BYTES = 2e9;

export async function collect(chunks: Chunks, most = Infinity): Promise<Uint8Array> {
  const parts = [];
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > most) throw new InputError(`the file is past the limit of ${most / 1e9} GB in memory`);
    parts.push(chunk);
  }
  return concatenate(parts);
}

export function startsWith(bytes: Uint8Array, magic: string): boolean {
  return [...magic].every((letter, i) => bytes[i] === letter.charCodeAt(0));
}

/** Whatever a format's library throws on a file means that the file is bad. */
export async function reading<T>(what: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw cause instanceof InputError
      ? cause
      : new InputError(`this ${what} is damaged or cut off: ${messageOf(cause)}`, { cause });
  }
}
