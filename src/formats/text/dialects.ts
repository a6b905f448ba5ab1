// Text formats of particular tools. Each is a delimited table under a head of its own, told by content and not by name.
import { InputError } from "../../errors.ts";
import { range } from "../../math/statistics.ts";
import { parseNumber, spellsGap } from "../../table/table.ts";
import type { ReadOptions } from "../document.ts";
import { APOSTROPHE, decodeText, encodeText, lineEnd, nextLine, splitRecord, TAB, unquote } from "./fields.ts";
import { headRecords, type Layout, plainLayout } from "./layout.ts";

type Dialect = (bytes: Uint8Array, from: number, firstLine: string, options: ReadOptions) => Layout | undefined;

function* linesFrom(bytes: Uint8Array, from: number): Iterable<{ text: string; next: number }> {
  for (let at = from; at < bytes.length;) {
    const end = lineEnd(bytes, at);
    const text = decodeText(bytes, at, end);
    yield { text, next: (at = nextLine(bytes, end)) };
  }
}

const columnsFrom = (first: number, names: string[]) => range(names.findLastIndex(Boolean) + 1).slice(first);
const bare = { decimalComma: false, quotesText: false, plain: false };

const gct: Dialect = (bytes, from, firstLine, options) => {
  const version = /^"?#1\.([23])"?[\s,;]*$/.exec(firstLine)?.[1];
  if (!version) return undefined;
  const [sizes, header] = headRecords(bytes, nextLine(bytes, lineEnd(bytes, from)), { delimiter: TAB }, 2);
  const [rows, columns, idColumns = 0, idRows = 0] = sizes?.fields.join(" ").trim().split(/\s+/).map(Number) ?? [];
  const leading = 1 + (version === "2" ? 1 : idColumns);
  if (!header || ![rows, columns, idColumns, idRows].every((size) => Number.isInteger(size) && size >= 0))
    throw new InputError("line 2 of a GCT file must give its sizes, and line 3 its header");
  const names = header.fields;
  if (names.length < leading + columns || names.slice(leading + columns).some(Boolean))
    throw new InputError(`line 2 declares ${columns} data columns, and the header has ${names.length - leading}`);
  // Some files declare more annotation rows than they have: the data begin where ids and numbers do.
  const candidates =
    idRows > 0 ? headRecords(bytes, header.next, { delimiter: TAB }, idRows + 201).slice(0, idRows) : [];
  const isAnnotation = ({ fields }: (typeof candidates)[number]) =>
    fields.slice(1, leading).every((field) => spellsGap(field) || field === "-666") ||
    fields.slice(leading).some((field) => !spellsGap(field) && Number.isNaN(parseNumber(field)));
  const bodyStart = candidates.findLast(isAnnotation)?.next ?? header.next;
  const { decimalComma } = plainLayout(bytes, header.start, options, TAB);
  const extras = ["the GCT head", ...(bodyStart > header.next ? ["the sample annotations"] : [])];
  return {
    ...bare,
    decimalComma,
    format: `GCT 1.${version}`,
    delimiter: TAB,
    names,
    bodyStart,
    hints: { ids: [0], data: columnsFrom(leading, names), samples: "columns" },
    extras,
    declaredRows: rows,
  };
};

const geo: Dialect = (bytes, from, firstLine, options) => {
  if (!/^"?!(series|sample)_/i.test(firstLine)) return undefined;
  for (const { text, next } of linesFrom(bytes, from)) {
    if (!/^!series_matrix_table_begin/i.test(text)) continue;
    const layout = plainLayout(bytes, next, { ...options, header: "yes" }, TAB);
    const header = splitRecord(bytes, next, layout);
    const hints = { ids: [0], data: columnsFrom(1, header.fields), samples: "columns" as const };
    return {
      ...layout,
      format: "GEO series matrix",
      names: header.fields,
      bodyStart: header.next,
      comment: 33,
      hints,
      extras: ["the series' and samples' descriptions"],
      plain: false,
    };
  }
  throw new InputError("this GEO series matrix has no !series_matrix_table_begin line");
};

const arff: Dialect = (bytes, from, firstLine) => {
  if (!/^\s*(%|@relation)/i.test(firstLine)) return undefined;
  const syntax = { delimiter: 44, quote: APOSTROPHE };
  const names: string[] = [];
  const hints = { data: [] as number[], levels: new Map<number, string[]>(), integers: [] as number[] };
  let started = false;
  for (const { text, next } of linesFrom(bytes, from)) {
    if (/^\s*(%|$)/.test(text)) continue;
    if (!(started ||= /^\s*@relation/i.test(text))) return undefined;
    if (/^\s*@data/i.test(text)) {
      if (names.length === 0) break;
      const first = headRecords(bytes, next, syntax).find(({ fields }) => !fields[0].startsWith("%"));
      if (first?.fields[0].trim().startsWith("{")) throw new InputError("sparse ARFF is not supported: save it dense");
      return {
        ...bare,
        ...syntax,
        format: "ARFF",
        names,
        bodyStart: next,
        comment: 37,
        hints,
        extras: ["the attribute declarations and comments"],
      };
    }
    const [, name, type] = /^\s*@attribute\s+('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{]+)\s*(.*)$/i.exec(text) ?? [];
    if (name === undefined) continue;
    const column = names.push(unquote(name, syntax)) - 1;
    const levels = /^\{(.*)\}/.exec(type)?.[1];
    if (levels !== undefined)
      hints.levels.set(
        column,
        splitRecord(encodeText(levels), 0, syntax).fields.map((level) => level.trim()),
      );
    if (/^integer/i.test(type)) hints.integers.push(column);
    if (/^(\{|numeric|real|integer)/i.test(type) && !/^id$/i.test(names[column])) hints.data.push(column);
  }
  if (started) throw new InputError("this ARFF file has no @attribute lines or no @data line");
  return undefined;
};

/** The rows under the header that `describes` takes for more head. */
function rowsUnderHeader(bytes: Uint8Array, layout: Layout, describes: RegExp) {
  const rows = [];
  for (
    let next = splitRecord(bytes, layout.bodyStart, layout);
    describes.test(next.fields[0]);
    next = splitRecord(bytes, next.next, layout)
  )
    rows.push(next);
  return { rows, bodyStart: rows.at(-1)?.next ?? layout.bodyStart };
}

function refine(bytes: Uint8Array, layout: Layout): Layout {
  const names = layout.names.map((name) => name.trim());
  const perseus = rowsUnderHeader(bytes, layout, /^#!\{/);
  const types = perseus.rows.find(({ fields }) => fields[0].startsWith("#!{Type}"))?.fields;
  if (types) {
    const data = range(names.length).filter((j) => types[j]?.replace("#!{Type}", "") === "E");
    return {
      ...layout,
      format: "Perseus matrix",
      bodyStart: perseus.bodyStart,
      hints: { data, samples: "columns" },
      extras: ["the annotation rows"],
      plain: false,
    };
  }
  const cluster = rowsUnderHeader(bytes, layout, /^\s*(EWEIGHT|EORDER|AID)\s*$/i);
  const weights = names.findLastIndex((name) => /^(GWEIGHT|GORDER)$/i.test(name));
  if (weights >= 0 || cluster.rows.length > 0) {
    const leading =
      Math.max(
        weights,
        names.findIndex((name) => /^NAME$/i.test(name)),
        /^GID$/i.test(names[0]) ? 1 : 0,
      ) + 1;
    const hints = {
      ids: [/^GID$/i.test(names[0]) ? 1 : 0],
      data: columnsFrom(leading, names),
      samples: "columns" as const,
    };
    return {
      ...layout,
      format: "PCL or CDT",
      bodyStart: cluster.bodyStart,
      hints,
      extras: ["the weight rows"],
      plain: false,
    };
  }
  return layout;
}

export function findLayout(bytes: Uint8Array, options: ReadOptions): Layout {
  const control = bytes.subarray(0, 1 << 16).findIndex((byte) => byte < 9 || (byte > 13 && byte < 26));
  if (control >= 0)
    throw new InputError(
      `this is a binary file, not a table in a format that is read here (byte ${control + 1} is a control code)`,
    );
  let from = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0;
  while (bytes[from] === 10 || bytes[from] === 13) from++;
  const firstLine = decodeText(bytes, from, Math.min(lineEnd(bytes, from), from + 1e5));
  for (const dialect of [gct, geo, arff]) {
    const layout = dialect(bytes, from, firstLine, options);
    if (layout) return layout;
  }
  return refine(bytes, plainLayout(bytes, from, options));
}
