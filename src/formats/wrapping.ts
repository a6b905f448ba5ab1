// What lies around a format: gzip, and UTF-16.
import { platform } from "#platform";
import { InputError, messageOf } from "../errors.ts";
import type { Chunks } from "../platform/types.ts";
import { encodeText } from "./text/fields.ts";

/** Real tables, even mostly empty ones, compress far less than this. */
const MOST_RATIO = 250;
export const FREE_BYTES = 200e6;

export const isGzip = (head: Uint8Array): boolean => head[0] === 0x1f && head[1] === 0x8b;

export function limitExpansion(expanded: number, packed: number): void {
  if (expanded > FREE_BYTES && expanded > MOST_RATIO * packed)
    throw new InputError(`the file expands over ${MOST_RATIO} times, past the limit for a compressed file`);
}

/** The limit holds for each stretch of the content, so that a bomb is found as soon as it starts. */
export async function* gunzip(chunks: Chunks): AsyncIterable<Uint8Array> {
  let [size, packed, stretch] = [0, 0, 0];
  async function* counted() {
    for await (const chunk of chunks) yield ((packed += chunk.length), chunk);
  }
  try {
    for await (const chunk of platform.gunzip(counted())) {
      size += chunk.length;
      limitExpansion((stretch += chunk.length), packed);
      if (stretch > FREE_BYTES) [packed, stretch] = [0, 0];
      yield chunk;
    }
  } catch (cause) {
    throw cause instanceof InputError
      ? cause
      : new InputError(`the gzip data are cut off or damaged, after ${size} bytes of content (${messageOf(cause)})`, {
          cause,
        });
  }
}

/** In equal blocks, so that the same content always compresses to the same bytes. */
export function gzip(chunks: Chunks): AsyncIterable<Uint8Array> {
  async function* blocks() {
    let block = new Uint8Array(1 << 20);
    let used = 0;
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length;) {
        const part = chunk.subarray(at, at + block.length - used);
        block.set(part, used);
        at += part.length;
        if ((used += part.length) < block.length) continue;
        yield block;
        [block, used] = [new Uint8Array(block.length), 0];
      }
    }
    yield block.subarray(0, used);
  }
  return platform.gzip(blocks());
}

export type Utf16 = "utf-16le" | "utf-16be";

/** UTF-16 announces itself with a byte-order mark. All other text is worked on as bytes, whatever its encoding. */
export const utf16Of = (head: Uint8Array): Utf16 | undefined =>
  (({ 0xfffe: "utf-16le", 0xfeff: "utf-16be" }) as Record<number, Utf16>)[256 * head[0] + head[1]];

async function* recode(chunks: Chunks, from: string, encode: (text: string) => Uint8Array): AsyncIterable<Uint8Array> {
  const decoder = new TextDecoder(from, { ignoreBOM: true });
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += 1 << 24)
      yield encode(decoder.decode(chunk.subarray(at, at + (1 << 24)), { stream: true }));
  }
}

export const fromUtf16 = (chunks: Chunks, encoding: Utf16): Chunks => recode(chunks, encoding, encodeText);

export const toUtf16 = (chunks: Chunks, encoding: Utf16): Chunks =>
  recode(chunks, "utf-8", (text) => {
    const view = new DataView(new ArrayBuffer(2 * text.length));
    for (let i = 0; i < text.length; i++) view.setUint16(2 * i, text.charCodeAt(i), encoding === "utf-16le");
    return new Uint8Array(view.buffer);
  });
