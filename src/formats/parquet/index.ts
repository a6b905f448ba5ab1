import { type AsyncBuffer, type FileMetaData, parquetMetadataAsync, parquetRead, parquetSchema } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { InputError, messageOf } from "../../errors.ts";
import { range, sum } from "../../math/statistics.ts";
import { type Changes, forEachChange, rowOrder } from "../../table/changes.ts";
import { limitSize, tableOfValues } from "../../table/table.ts";
import { type Document, MOST_BYTES, reading, type Source } from "../document.ts";
import { limitExpansion } from "../wrapping.ts";
import { declarationsOf, isPlain, physical, showable } from "./schema.ts";
import { Rewriter, typed } from "./write.ts";

/** Rows `rowStart` to `rowEnd` of some columns: as values to show, or `raw`, to write again. */
async function readColumns(
  file: AsyncBuffer,
  metadata: FileMetaData,
  columns: string[],
  [rowStart, rowEnd]: number[],
  raw: boolean,
) {
  const found = new Map(columns.map((name) => [name, Array<unknown>(rowEnd - rowStart)]));
  if (columns.length === 0) return found;
  await reading("Parquet file", () =>
    parquetRead({
      file,
      metadata: { ...metadata, schema: metadata.schema.map(raw ? physical : showable) },
      columns,
      rowStart,
      rowEnd,
      compressors,
      ...(raw ? ({ utf8: false, parsers: { timestampFromNanoseconds: (nanos: bigint) => nanos } } as object) : {}),
      onChunk({ columnName, columnData, rowStart: first }) {
        const target = found.get(columnName)!;
        for (let i = Math.max(0, rowStart - first); i < Math.min(columnData.length, rowEnd - first); i++)
          target[first - rowStart + i] = columnData[i];
      },
    }),
  );
  return found;
}

function bufferOf(source: Source): AsyncBuffer {
  const slice = async (start: number, end = source.size) =>
    new Uint8Array(await source.read(start, Math.min(end, source.size) - start)).buffer;
  return { byteLength: source.size, slice };
}

export async function cellsIn(source: Source): Promise<number> {
  const { num_rows: rows, schema } = await reading("Parquet file", () => parquetMetadataAsync(bufferOf(source)));
  return Number(rows) * schema.length;
}

/** In pieces of about `cells` values, though a row group is never read twice to make them smaller. */
export async function* readParquet(source: Source, cells: number): AsyncIterable<Document> {
  const file = bufferOf(source);
  const { metadata, tree } = await reading("Parquet file", async () => {
    const read = await parquetMetadataAsync(file);
    return { metadata: read, tree: parquetSchema(read).children };
  });
  const elements = tree.map(({ element }) => element);
  const names = elements.map(({ name }) => name);
  const groups = metadata.row_groups.filter((group) => group.num_rows > 0);
  const [heights, sizes] = [
    groups.map((group) => Number(group.num_rows)),
    groups.map((group) => Number(group.total_byte_size)),
  ];
  if (names.some((name) => typeof name !== "string")) throw new InputError("this Parquet file's schema is damaged");
  if (!(sum(heights) > 0) || names.length === 0) throw new InputError("there are no data rows");
  limitExpansion(Math.max(sum(sizes), sum(heights) * names.length), source.size);
  const hints = declarationsOf(metadata, tree);

  let rewriter: Rewriter | undefined;
  for (let next = 0, first = 0; next < groups.length;) {
    const own = [next++];
    let count = heights[own[0]];
    for (; (count + heights[next]) * names.length <= cells && next < groups.length; own.push(next++))
      count += heights[next];
    limitSize(count, names.length);
    if (sum(own.map((group) => sizes[group])) > 2 * MOST_BYTES)
      throw new InputError("the file is past the limit of 2 GB in memory");
    const span = [first, (first += count)];
    const shown = await readColumns(file, metadata, names, span, false);
    const columns = names.map((name) => shown.get(name)!);
    const table = tableOfValues(count, names, (row, column) => columns[column][row], span[0]);
    // Parquet has real nulls, so "NA" is a word there.
    Object.assign(table, { hints, isLiteral: () => true });

    const write = async function* (changes: Changes): AsyncIterable<Uint8Array> {
      const { added } = changes;
      const changed = new Set(added.length > 0 ? range(names.length) : changes.columns);
      const odd = [...changed].filter((j) => !isPlain(elements[j]) || tree[j].children.length > 0);
      const stored = await readColumns(
        file,
        metadata,
        odd.map((j) => names[j]),
        span,
        true,
      );
      const data = names.map((name, j) => {
        const old = stored.get(name) ?? columns[j];
        return changed.has(j) ? [...old, ...added.map(({ copies }) => old[copies(j)] ?? null)] : undefined;
      });
      for (let row = 0; row < count + added.length; row++)
        forEachChange(changes, row, (column, value) => (data[column]![row] = typed(value, elements[column])));
      if (span[0] === 0) rewriter = new Rewriter(file, metadata, added.length > 0);
      const writeGroup = (group: number, rows: number, pick: (values: unknown[]) => unknown[]) =>
        rewriter!.writeGroup(
          groups[group],
          rows,
          elements.map((element, j) => ({
            element,
            data: data[j] && pick(data[j]),
            hasLevels: hints.levels!.has(j) && isPlain(element),
          })),
        );
      if (added.length > 0) {
        const order = rowOrder(count, added);
        return yield await writeGroup(own[0], order.length, (values) => order.map((row) => values[row])).catch(
          (cause: unknown) => {
            throw new InputError(
              `a column of this Parquet file has a type that cannot take new rows (${messageOf(cause)}): write the output as .csv or .tsv`,
              { cause },
            );
          },
        );
      }
      let row = 0;
      for (const group of own) {
        yield await reading("Parquet file", () =>
          writeGroup(group, heights[group], (values) => values.slice(row, row + heights[group])),
        );
        row += heights[group];
      }
    };
    const close = async function* () {
      yield await reading("Parquet file", () => rewriter!.finish());
    };
    yield {
      format: "Parquet",
      table,
      extras: metadata.key_value_metadata?.length ? ["the column types and metadata"] : [],
      write,
      close,
    };
  }
}
