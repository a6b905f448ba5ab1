import { range } from "../math/statistics.ts";
import type { Table } from "../table/table.ts";

/** Takes totals and footnotes off a table's end, and returns what to call them. They stay in the file. */
export function dropFooter(table: Table): string[] {
  const { names } = table;
  const isFooter = (row: number) => {
    const label = table.text(row, 0).trim();
    if (/^(grand |column )?(totals?|sum|mean|average|median):?$/i.test(label))
      return range(Math.min(row, 100)).every((other) => table.text(other, 0).trim() !== label);
    return /^[*†(]|\S\s+\S+\s+\S|: /.test(label) && names.every((_, j) => j === 0 || table.text(row, j).trim() === "");
  };
  const labels = [];
  while (names.length > 1 && table.rows > 2 && labels.length < 10 && isFooter(table.rows - 1))
    labels.unshift(`"${table.text(--table.rows, 0).slice(0, 30)}"`);
  if (labels.length === 0) return [];
  table.numbers = table.numbers.subarray(0, table.rows * names.length);
  table.wordRows = table.wordRows.map((rows) => rows?.filter((row) => row < table.rows));
  table.notes.push(`Left as it is, being a total or a footnote and not data: ${labels.join(", ")}.`);
  return ["the totals and footnotes"];
}
