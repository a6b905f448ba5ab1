import { strToU8, zipSync } from "fflate";

function cellXml(cell, reference) {
  const { value = "", formula, style } = typeof cell === "object" ? cell : { value: cell };
  const start = `<c r="${reference}"${style ? ` s="${style}"` : ""}`;
  if (formula) return `${start} t="str"><f>${formula}</f><v>${value}</v></c>`;
  if (value === "" || value === "NA" || Number.isNaN(value)) return "";
  return Number.isNaN(Number(value))
    ? `${start} t="inlineStr"><is><t>${value}</t></is></c>`
    : `${start}><v>${value}</v></c>`;
}

/** Sheets of up to 26 columns, by name. A cell may be `{ value, formula, style }`, where a style counts among `formats` from 1. */
export function workbookOf(sheets, { merges = [], formats = [], level = 1 } = {}) {
  const names = Object.keys(sheets);
  const rowXml = (row, i) =>
    `<row r="${i + 1}">${row.map((cell, j) => cellXml(cell, String.fromCharCode(65 + j) + (i + 1))).join("")}</row>`;
  const merged = `<mergeCells>${merges.map((ref) => `<mergeCell ref="${ref}"/>`).join("")}</mergeCells>`;
  const custom = formats.map((format, i) =>
    typeof format === "string" ? `<numFmt numFmtId="${200 + i}" formatCode="${format}"/>` : "",
  );
  const styles = formats.map((format, i) => `<xf numFmtId="${typeof format === "string" ? 200 + i : format}"/>`);
  const parts = {
    "xl/workbook.xml": `<workbook><sheets>${names.map((name, i) => `<sheet name="${name}" r:id="r${i}"/>`).join("")}</sheets><calcPr calcId="1"/></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${names.map((_, i) => `<Relationship Id="r${i}" Target="${i}.xml"/>`).join("")}<Relationship Type="/styles" Target="styles.xml"/></Relationships>`,
    "xl/styles.xml": `<styleSheet><numFmts>${custom.join("")}</numFmts><cellXfs><xf numFmtId="0"/>${styles.join("")}</cellXfs></styleSheet>`,
    ...Object.fromEntries(
      names.map((name, i) => [
        `xl/${i}.xml`,
        `<worksheet><sheetData>${sheets[name].map(rowXml).join("")}</sheetData>${merged}</worksheet>`,
      ]),
    ),
  };
  return zipSync(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)])), { level });
}
