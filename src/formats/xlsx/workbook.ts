// The parts of an xlsx package that say what a sheet's cells mean.
import { platform } from "#platform";
import { Uint8ArrayReader, ZipReader } from "@zip.js/zip.js";
import { Parser } from "htmlparser2";
import { InputError } from "../../errors.ts";
import { sum } from "../../math/statistics.ts";
import { looseName } from "../../table/select.ts";
import { listSome, withCommas } from "../../wording.ts";
import type { ReadOptions } from "../document.ts";
import { decodeText } from "../text/fields.ts";
import { limitExpansion } from "../wrapping.ts";

const MOST_UNPACKED = 500e6;
/** A run takes this many times a workbook's unpacked size. */
const MEMORY_PER_BYTE = 4;
const PARSED_AT_ONCE = 1 << 20;

export interface Walker {
  open?(tag: string, attributes: Record<string, string>, parser: Parser): void;
  text?(text: string): void;
  close?(tag: string, parser: Parser): void;
}

const local = (tag: string) => tag.slice(tag.indexOf(":") + 1);

/** Tags come without their namespace prefix. */
function parserFor({ open, text, close }: Walker, decodeEntities = true): Parser {
  const parser: Parser = new Parser(
    {
      onopentag: (tag, attributes) => open?.(local(tag), attributes, parser),
      ontext: text,
      onclosetag: (tag) => close?.(local(tag), parser),
    },
    { xmlMode: true, decodeEntities },
  );
  return parser;
}

/** A letter for each byte, so that the parser's places are the bytes'. Only ASCII text is right. */
export async function walk(xml: Uint8Array, walker: Walker): Promise<void> {
  const [parser, decoder] = [parserFor(walker, false), new TextDecoder("latin1")];
  for (let at = 0; at < xml.length; at += PARSED_AT_ONCE) {
    parser.write(decoder.decode(xml.subarray(at, at + PARSED_AT_ONCE)));
    await platform.breathe();
  }
  parser.end();
}

function elements(xml: string, wanted: string, within?: string): Record<string, string>[] {
  const found: Record<string, string>[] = [];
  let inside = !within;
  parserFor({
    open: (tag, attributes) =>
      void (tag === within ? (inside = true) : inside && tag === wanted && found.push(attributes)),
    close: (tag) => void (tag === within && (inside = false)),
  }).end(xml);
  return found;
}

/** The text of each `item`. */
function stringsIn(xml: string, item: string): string[] {
  const strings: string[] = [];
  let [reading, phonetic] = [false, false];
  parserFor({
    open(tag) {
      if (tag === item) strings.push("");
      phonetic ||= tag === "rPh";
      reading = (tag === "t" || tag === "v") && !phonetic;
    },
    text: (text) => void (reading && (strings[strings.length - 1] += text)),
    close(tag) {
      reading = false;
      phonetic &&= tag !== "rPh";
    },
  }).end(xml);
  return strings;
}

export const textIn = (cell: string): string => stringsIn(cell, "c")[0];

/** The built-in formats of dates and times: Western, East Asian and Thai. */
const DATE_FORMATS = [
  [14, 22],
  [27, 36],
  [45, 47],
  [50, 58],
  [71, 81],
];

/** For each cell style, whether it shows a date or a time. */
function dateStyles(xml: string): boolean[] {
  const custom = new Map(
    elements(xml, "numFmt", "numFmts").map(({ numFmtId, formatCode }) => [Number(numFmtId), formatCode]),
  );
  return elements(xml, "xf", "cellXfs").map(({ numFmtId }) => {
    const id = Number(numFmtId);
    const code = custom.get(id)?.replace(/"[^"]*"|\[[^\]]*\]|[\\_*].|general/gi, "");
    return code === undefined ? DATE_FORMATS.some(([from, to]) => id >= from && id <= to) : /[dmyhs]/i.test(code);
  });
}

/** Every part, checked against its checksum. */
async function unpack(bytes: Uint8Array, memory = Infinity): Promise<Map<string, Uint8Array>> {
  const entries = await new ZipReader(new Uint8ArrayReader(bytes), {
    checkSignature: true,
    useWebWorkers: false,
  }).getEntries();
  const has = (path: string) => entries.some(({ filename }) => filename === path);
  if (!has("xl/workbook.xml")) {
    const advice = has("content.xml") || has("xl/workbook.bin") ? "save this spreadsheet as .xlsx" : "unpack it first";
    throw new InputError(`this zip file is not an xlsx workbook: ${advice}`);
  }
  const size = sum(entries.map(({ uncompressedSize }) => uncompressedSize));
  limitExpansion(size, bytes.length);
  if (size > MOST_UNPACKED)
    throw new InputError("the workbook is past the limit of 500 MB unpacked: save the sheet as CSV");
  if (MEMORY_PER_BYTE * size > memory) {
    const needed = Math.ceil((MEMORY_PER_BYTE * size) / 1e6);
    throw new InputError(
      `a workbook cannot be streamed, and this one needs about ${withCommas(needed)} MB: save the sheet as CSV, or allow that with --memory ${needed}M`,
    );
  }
  const files = new Map<string, Uint8Array>();
  for (const entry of entries) {
    const content = new Uint8Array(entry.uncompressedSize);
    let at = 0;
    const write = (chunk: Uint8Array) => void (content.set(chunk, at), (at += chunk.length));
    if (!entry.directory) await entry.getData(new WritableStream({ write }));
    files.set(entry.filename, content);
  }
  return files;
}

/** About how many numbers a sheet holds, from its start. */
function numbersIn(xml: Uint8Array): number {
  const start = decodeText(xml, 0, PARSED_AT_ONCE);
  return (
    ((start.match(/<(\w+:)?c(?![^>]* t="(?!n"))( [^>]*)?><(\w+:)?v>/g)?.length ?? 0) * xml.length) /
    Math.min(xml.length, PARSED_AT_ONCE)
  );
}

function hasFormula(xml: Uint8Array): boolean {
  for (let at = 0; at < xml.length; at += PARSED_AT_ONCE)
    if (/<(\w+:)?f[ >]/.test(decodeText(xml, at, at + PARSED_AT_ONCE + 20))) return true;
  return false;
}

export async function openWorkbook(bytes: Uint8Array, { sheet: asked, memory, choose }: ReadOptions) {
  const files = await unpack(bytes, memory);
  const part = (path: string) => decodeText(files.get(path) ?? new Uint8Array(0), 0, Infinity);
  const workbook = part("xl/workbook.xml");
  const relations = elements(part("xl/_rels/workbook.xml.rels"), "Relationship");
  const pathOf = (target = "") => (target.startsWith("/") ? target.slice(1) : `xl/${target}`);
  const related = (type: string) => part(pathOf(relations.find(({ Type }) => Type?.endsWith(type))?.Target));
  const sheets = elements(workbook, "sheet").map((sheet) => {
    const id = Object.entries(sheet).find(([key]) => key.endsWith(":id"))?.[1];
    return {
      name: sheet.name,
      hidden: /hidden/i.test(sheet.state ?? ""),
      path: pathOf(relations.find(({ Id }) => Id === id)?.Target),
    };
  });
  if (sheets.length === 0 || sheets.some(({ name, path }) => name === undefined || !files.has(path)))
    throw new Error("a sheet is not there");
  const wanted = asked ?? choose.sheet(sheets.map((own) => ({ ...own, size: () => numbersIn(files.get(own.path)!) })));
  const sheet = sheets.find(({ name }) => looseName(name) === looseName(wanted)) ?? sheets[Number(wanted) - 1];
  if (!sheet)
    throw new InputError(
      `--sheet: there is no sheet "${asked}"; there are ${listSome(
        sheets.map(({ name }) => name),
        12,
      )}`,
    );
  return {
    files,
    part,
    sheet,
    hasFormulas: () => sheets.some(({ path }) => hasFormula(files.get(path)!)),
    otherSheets: sheets.filter((other) => other !== sheet).map(({ name }) => name),
    strings: stringsIn(related("/sharedStrings"), "si"),
    dates: dateStyles(related("/styles")),
    epoch: /date1904="(1|true)"/.test(workbook) ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 30),
  };
}

export type Workbook = Awaited<ReturnType<typeof openWorkbook>>;
