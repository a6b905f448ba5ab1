// Splitting delimited text, on its bytes: that keeps every cell's place, so a file can be patched and not rewritten.

export const [TAB, LF, CR, SPACE, QUOTE, APOSTROPHE, BACKSLASH] = [9, 10, 13, 32, 34, 39, 92];

export interface Syntax {
  /** A space stands for any run of spaces and tabs. */
  delimiter: number;
  /** A second quote besides the double one. */
  quote?: number;
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
export const decodeText = (bytes: Uint8Array, from: number, to: number): string =>
  decoder.decode(bytes.subarray(from, to));
export const encodeText = (text: string): Uint8Array => new TextEncoder().encode(text);

export function skipBlanks(bytes: Uint8Array, from: number, delimiter = 0): number {
  let at = from;
  while (at < bytes.length && (bytes[at] === SPACE || (bytes[at] === TAB && delimiter !== TAB))) at++;
  return at;
}

const endsField = (bytes: Uint8Array, at: number, delimiter: number) =>
  at >= bytes.length ||
  bytes[at] === delimiter ||
  bytes[at] === LF ||
  bytes[at] === CR ||
  (delimiter === SPACE && bytes[at] === TAB);

/** Where the field that starts at `from` ends, or -1 inside a quote that never closes. A quote that closes too early is just text. */
export function fieldEnd(bytes: Uint8Array, from: number, { delimiter, quote }: Syntax): number {
  const opening = skipBlanks(bytes, from, delimiter);
  const mark = bytes[opening];
  if (mark === QUOTE || (quote && mark === quote)) {
    for (let at = opening + 1; ; at++) {
      if (at >= bytes.length) return -1;
      if (bytes[at] !== mark) continue;
      const after = delimiter === SPACE ? at + 1 : skipBlanks(bytes, at + 1, delimiter);
      if (endsField(bytes, after, delimiter)) return after;
      if (bytes[at - 1] === BACKSLASH && !(bytes[at + 1] === mark && !endsField(bytes, at + 2, delimiter))) continue;
      if (bytes[++at] !== mark) break;
    }
  }
  let at = from;
  while (!endsField(bytes, at, delimiter)) at++;
  return at;
}

export function unquote(raw: string, { quote }: Syntax): string {
  const text = raw.trim();
  const mark = text[0];
  const quoted = text.length > 1 && text.endsWith(mark) && (mark === '"' || (quote && mark === "'"));
  if (!quoted) return raw;
  return quote ? text.slice(1, -1).replace(/\\(.)/g, "$1") : text.slice(1, -1).replace(/""|\\"(?!")/g, '"');
}

/** The start of the next line, from the end of this one. */
export const nextLine = (bytes: Uint8Array, end: number): number =>
  Math.min(bytes.length, end + (bytes[end] === CR && bytes[end + 1] === LF ? 2 : 1));

export function lineEnd(bytes: Uint8Array, from: number): number {
  let at = from;
  while (at < bytes.length && bytes[at] !== LF && bytes[at] !== CR) at++;
  return at;
}

export interface TextRecord {
  fields: string[];
  start: number;
  /** Where the next one starts. */
  next: number;
}

/** For the head of a file; the body goes through the faster `scan`. */
export function splitRecord(bytes: Uint8Array, start: number, syntax: Syntax, mostFields = Infinity): TextRecord {
  const spaced = syntax.delimiter === SPACE;
  const fields = [];
  let at = spaced ? skipBlanks(bytes, start) : start;
  while (fields.length <= mostFields) {
    const closed = fieldEnd(bytes, at, syntax);
    const end = closed < 0 ? lineEnd(bytes, at) : closed;
    fields.push(unquote(decodeText(bytes, at, end), syntax));
    at = spaced ? skipBlanks(bytes, end) : end;
    if (at >= bytes.length || bytes[at] === LF || bytes[at] === CR) break;
    if (!spaced) at++;
  }
  return { fields, start, next: nextLine(bytes, lineEnd(bytes, at)) };
}

/** Line breaks in `from` to `to`, whichever kind the text uses. */
export function countLines(bytes: Uint8Array, from: number, to: number): number {
  const part = bytes.subarray(from, to);
  let count = 0;
  for (let at = part.indexOf(LF); at >= 0; at = part.indexOf(LF, at + 1)) count++;
  for (let at = part.indexOf(CR); at >= 0; at = part.indexOf(CR, at + 1)) if (part[at + 1] !== LF) count++;
  return count;
}
