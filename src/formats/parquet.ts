// Parquet is written anew from its columns, under the original schema and metadata.
import {
  type AsyncBuffer,
  type FileMetaData,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
  type SchemaElement,
} from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { ByteWriter, ParquetWriter } from "hyparquet-writer";
import { InputError } from "../errors.ts";
import { range, sum } from "../math/statistics.ts";
import { type Changes, fitInteger, forEachChange, rowOrder, type Value } from "../table/changes.ts";
import { limitSize, tableOfValues } from "../table/table.ts";
import { type Document, MOST_BYTES, reading, type Source } from "./document.ts";
import { recogniseColumns } from "./text/dialects.ts";
import { limitExpansion } from "./wrapping.ts";

/** Types that survive a trip through JavaScript values. Times, wide decimals and the like travel as their physical values. */
function isPlain({ type, converted_type: converted, logical_type: logical, precision = 0 }: SchemaElement): boolean {
  if (type === undefined) return true;
  if (converted === "DECIMAL") return precision <= 15;
  const kind = logical?.type ?? converted;
  return kind
    ? /^(STRING|UTF8|INTEGER|U?INT_\d+|FLOAT16|NULL)$/.test(kind)
    : /^(BOOLEAN|INT32|INT64|FLOAT|DOUBLE)$/.test(type);
}

const physical = (element: SchemaElement): SchemaElement =>
  isPlain(element) ? element : { ...element, converted_type: undefined, logical_type: undefined };

/**
 * What the writer can write. The old 96-bit time becomes the 64-bit one of the same instant. A small or unsigned
 * integer keeps only its older annotation, which says the same: the writer encodes the newer one wrongly.
 */
function modern(element: SchemaElement): SchemaElement {
  const logical = element.logical_type;
  if (logical?.type === "INTEGER") {
    return {
      ...element,
      logical_type: undefined,
      converted_type: `${logical.isSigned ? "" : "U"}INT_${logical.bitWidth as 8}`,
    };
  }
  return element.type === "INT96"
    ? { ...element, type: "INT64", logical_type: { type: "TIMESTAMP", isAdjustedToUTC: false, unit: "NANOS" } }
    : element;
}

async function readColumns(
  file: AsyncBuffer,
  metadata: FileMetaData,
  columns: string[],
  rowStart: number,
  rowEnd: number,
  raw: boolean,
) {
  const found = new Map(columns.map((name) => [name, Array<unknown>(rowEnd - rowStart)]));
  const asStored = {
    metadata: { ...metadata, schema: metadata.schema.map(physical) },
    utf8: false,
    parsers: { timestampFromNanoseconds: (nanos: bigint) => nanos },
  };
  if (columns.length === 0) return found;
  await parquetRead({
    file,
    metadata,
    columns,
    rowStart,
    rowEnd,
    compressors,
    ...(raw ? (asStored as object) : {}),
    onChunk({ columnName, columnData, rowStart: first }) {
      const target = found.get(columnName)!;
      for (let i = Math.max(0, rowStart - first); i < Math.min(columnData.length, rowEnd - first); i++)
        target[first - rowStart + i] = columnData[i];
    },
  });
  return found;
}

function typed(value: Value, { type, converted_type: converted }: SchemaElement): unknown {
  if (type === "BYTE_ARRAY" && converted !== "DECIMAL") return String(value);
  if (type === "BOOLEAN") return value === "true" || value === 1;
  if (!type?.startsWith("INT") || converted === "DECIMAL") return Number(value);
  const whole = fitInteger(Number(value), Number(/\d+/.exec(converted ?? type)![0]), !converted?.startsWith("UINT"));
  return type === "INT64" ? BigInt(whole) : whole;
}

function pandasIndex({ key_value_metadata: pairs }: FileMetaData): unknown[] {
  return (
    (JSON.parse(pairs?.find(({ key }) => key === "pandas")?.value ?? "{}") as { index_columns?: unknown[] })
      .index_columns ?? []
  );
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
  const { metadata, tree, index } = await reading("Parquet file", async () => {
    const read = await parquetMetadataAsync(file);
    return { metadata: read, tree: parquetSchema(read).children, index: pandasIndex(read) };
  });
  const elements = tree.map(({ element }) => element);
  const names = elements.map(({ name }) => name);
  const odd = range(names.length).filter((j) => !isPlain(elements[j]) || tree[j].children.length > 0);
  const groups = metadata.row_groups.map((group) => ({
    rows: Number(group.num_rows),
    bytes: Number(group.total_byte_size),
  }));
  const rows = sum(groups.map((group) => group.rows));
  if (names.some((name) => typeof name !== "string")) throw new InputError("this Parquet file's schema is damaged");
  if (!(rows > 0) || names.length === 0) throw new InputError("there are no data rows");
  limitExpansion(Math.max(sum(groups.map((group) => group.bytes)), rows * names.length), source.size);
  const { hints: known, outOfFit } = recogniseColumns(names);
  const hints = {
    ids: range(names.length).filter((j) => index.includes(names[j])),
    ...known,
    annotation: odd,
    integers: range(names.length).filter(
      (j) => elements[j].type?.startsWith("INT") && elements[j].converted_type !== "DECIMAL",
    ),
  };

  let writer: ParquetWriter | undefined;
  const drain = () => {
    const bytes = writer!.writer as ByteWriter;
    const chunk = bytes.getBytes().slice();
    bytes.index = 0;
    return chunk;
  };
  for (let group = 0, first = 0; group < groups.length;) {
    let [count, size] = [0, 0];
    do {
      count += groups[group].rows;
      size += groups[group++].bytes;
    } while (group < groups.length && (count + groups[group].rows) * names.length <= cells);
    limitSize(count, names.length);
    if (size > 2 * MOST_BYTES) throw new InputError("the file is past the limit of 2 GB in memory");
    const [start, end] = [first, (first += count)];
    const [stored, shown] = await reading("Parquet file", () =>
      Promise.all([
        readColumns(file, metadata, names, start, end, true),
        readColumns(
          file,
          metadata,
          odd.map((j) => names[j]),
          start,
          end,
          false,
        ),
      ]),
    );
    const columns = names.map((name) => shown.get(name) ?? stored.get(name)!);
    const table = tableOfValues(count, names, (row, column) => columns[column][row], start);
    // Parquet has real nulls, so "NA" is a word there.
    table.isLiteral = () => true;
    table.hints = { ...hints, outOfFit: outOfFit?.(table) };

    const write = async function* (changes: Changes) {
      const data = names.map((name, j) => [
        ...stored.get(name)!,
        ...changes.added.map(({ copies }) => stored.get(name)![copies[j]] ?? null),
      ]);
      for (let row = 0; row < data[0].length; row++)
        forEachChange(changes, row, (column, value) => (data[column][row] = typed(value, modern(elements[column]))));
      const order = changes.added.length > 0 ? rowOrder(count, changes.added) : undefined;
      const schema = metadata.schema.map(modern).map(physical) as ParquetWriter["schema"];
      // Statistics of physical values would be in the wrong order for some logical types.
      if (start === 0)
        writer = new ParquetWriter({
          writer: new ByteWriter(),
          schema,
          kvMetadata: metadata.key_value_metadata,
          statistics: false,
        });
      const columnData = names.map((name, j) => ({ name, data: order?.map((row) => data[j][row]) ?? data[j] }));
      await reading("Parquet file", () => writer!.write({ columnData, rowGroupSize: 1 << 20 }));
      yield drain();
    };
    const close = async function* () {
      writer!.schema = metadata.schema.map(modern) as ParquetWriter["schema"];
      await writer!.finish();
      yield drain();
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
