// The parts of an xlsx package that say what a sheet's cells mean.
import { strFromU8, unzipSync } from "fflate";
import { Parser } from "htmlparser2";
import { InputError } from "../../errors.ts";
import { looseName } from "../../table/select.ts";
import { listSome } from "../../table/table.ts";
import { limitExpansion } from "../wrapping.ts";

const MOST_UNPACKED = 500e6;

export interface Walker {
  open?(tag: string, attributes: Record<string, string>, parser: Parser): void;
  text?(text: string): void;
  close?(tag: string, parser: Parser): void;
}

const local = (tag: string) => tag.slice(tag.indexOf(":") + 1);

/** Tags come without their namespace prefix. */
export function walk(xml: string, { open, text, close }: Walker): void {
  const parser: Parser = new Parser(
    {
      onopentag: (tag, attributes) => open?.(local(tag), attributes, parser),
      ontext: text,
      onclosetag: (tag) => close?.(local(tag), parser),
    },
    { xmlMode: true },
  );
  parser.end(xml);
}

function elements(xml: string, wanted: string, within?: string): Record<string, string>[] {
  const found: Record<string, string>[] = [];
  let inside = !within;
  walk(xml, {
    open: (tag, attributes) =>
      void (tag === within ? (inside = true) : inside && tag === wanted && found.push(attributes)),
    close: (tag) => void (tag === within && (inside = false)),
  });
  return found;
}

function sharedStrings(xml: string): string[] {
  const strings: string[] = [];
  let [reading, phonetic] = [false, false];
  walk(xml, {
    open(tag) {
      if (tag === "si") strings.push("");
      phonetic ||= tag === "rPh";
      reading = tag === "t" && !phonetic;
    },
    text: (text) => void (reading && (strings[strings.length - 1] += text)),
    close(tag) {
      reading = false;
      phonetic &&= tag !== "rPh";
    },
  });
  return strings;
}

/** For each cell style, whether it shows a date or a time. */
function dateStyles(xml: string): boolean[] {
  const custom = new Map(
    elements(xml, "numFmt", "numFmts").map(({ numFmtId, formatCode }) => [Number(numFmtId), formatCode]),
  );
  return elements(xml, "xf", "cellXfs").map(({ numFmtId }) => {
    const id = Number(numFmtId);
    const code = custom.get(id)?.replace(/"[^"]*"|\[[^\]]*\]|\\.|general/gi, "");
    return code === undefined ? (id >= 14 && id <= 22) || (id >= 45 && id <= 47) : /[dmyhs]/i.test(code);
  });
}

export function openWorkbook(bytes: Uint8Array, asked: string | undefined) {
  let unpacked = 0;
  const files = unzipSync(bytes, {
    filter({ originalSize }) {
      limitExpansion((unpacked += originalSize), bytes.length);
      if (unpacked > MOST_UNPACKED)
        throw new InputError("the workbook is past the limit of 500 MB unpacked: save the sheet as CSV");
      return true;
    },
  });
  const part = (path: string) => (files[path] ? strFromU8(files[path]) : "");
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
  if (sheets.length === 0 || sheets.some(({ path }) => !files[path]))
    throw new InputError("this zip file is not an xlsx workbook");
  const bySize = sheets.toSorted(
    (a, b) => Number(a.hidden) - Number(b.hidden) || files[b.path].length - files[a.path].length,
  );
  const named = sheets.find(({ name }) => looseName(name) === looseName(asked ?? "data"));
  const sheet = named ?? (asked === undefined ? bySize[0] : sheets[Number(asked) - 1]);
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
    otherSheets: sheets.filter((other) => other !== sheet).map(({ name }) => name),
    strings: sharedStrings(related("/sharedStrings")),
    dates: dateStyles(related("/styles")),
    epoch: /date1904="(1|true)"/.test(workbook) ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 30),
  };
}

export type Workbook = ReturnType<typeof openWorkbook>;
