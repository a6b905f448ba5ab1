// NumPy's .npy: a short text header, then the array's own bytes.
import { InputError } from "../errors.ts";
import { range } from "../math/statistics.ts";
import { type Changes, fitInteger, forEachChange } from "../table/changes.ts";
import { limitSize, numberedNames, tableOfNumbers } from "../table/table.ts";
import type { Document, Source } from "./document.ts";
import { decodeText, encodeText } from "./text/fields.ts";

const TYPES = {
  f4: "Float32",
  f8: "Float64",
  i1: "Int8",
  i2: "Int16",
  i4: "Int32",
  i8: "BigInt64",
  u1: "Uint8",
  u2: "Uint16",
  u4: "Uint32",
  u8: "BigUint64",
} as const;

async function readHeader(source: Source) {
  const start = await source.read(0, Math.min(source.size, 1 << 16));
  const lead = start[6] === 1 ? 10 : 12;
  const size = lead + start[8] + 256 * start[9];
  const text = decodeText(start, lead, size);
  const [, order, code] = /'descr':\s*'([<>|=])(\w+)'/.exec(text) ?? [];
  const shape = /'shape':\s*\(([\d,\s]*)\)/.exec(text)?.[1].match(/\d+/g)?.map(Number);
  if (!shape || size > start.length) throw new InputError("this .npy file's header is damaged, or it holds no array");
  if (!Object.hasOwn(TYPES, code))
    throw new InputError(`a .npy array must hold float32, float64 or integers, not ${code ?? "records"}`);
  if (shape.length > 2) throw new InputError(`a .npy array must have one or two axes, not ${shape.length}`);
  const [rows, columns = 1] = shape;
  const width = Number(code[1]);
  if (source.size !== size + rows * columns * width) {
    throw new InputError(
      `this .npy file is cut off or damaged: ${rows} x ${columns} values need ${rows * columns * width} bytes, and it has ${source.size - size}`,
    );
  }
  if (rows * columns === 0) throw new InputError("there are no data rows");
  limitSize(0, columns);
  const fortran = /'fortran_order':\s*True/.test(text);
  return {
    head: start.subarray(0, size),
    lead,
    text,
    rows,
    columns,
    width,
    fortran,
    little: order !== ">",
    type: TYPES[code as keyof typeof TYPES],
  };
}

/** In pieces of about `cells` values. A Fortran-order array that takes several is written in C order, which NumPy reads as the same array. */
export async function* readNpy(source: Source, cells: number): AsyncIterable<Document> {
  const { head, lead, text, rows, columns, width, fortran, little, type } = await readHeader(source);
  const height = Math.max(1, Math.min(rows, Math.floor(cells / columns)));
  limitSize(height, columns);
  const turned = fortran && height < rows;
  const names = numberedNames(columns);
  for (let first = 0; first < rows; first += height) {
    const count = Math.min(height, rows - first);
    const bytes = turned
      ? new Uint8Array(count * columns * width)
      : await source.read(head.length + first * columns * width, count * columns * width);
    for (let j = 0; turned && j < columns; j++) {
      const column = await source.read(head.length + (j * rows + first) * width, count * width);
      for (let i = 0; i < count; i++)
        for (let k = 0; k < width; k++) bytes[(i * columns + j) * width + k] = column[i * width + k];
    }
    const byColumn = fortran && !turned;
    const offset = (row: number, column: number) => width * (byColumn ? column * count + row : row * columns + column);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const numbers = new (type === "Float32" ? Float32Array : Float64Array)(count * columns);
    if (type.startsWith("Float") && little && !byColumn) new Uint8Array(numbers.buffer).set(bytes);
    else {
      const read = view[`get${type}`].bind(view);
      for (let i = 0; i < count; i++)
        for (let j = 0; j < columns; j++) numbers[i * columns + j] = Number(read(offset(i, j), little));
    }
    const table = tableOfNumbers(count, names, numbers, first);
    if (!type.startsWith("Float")) table.hints.integers = range(columns);

    const write = function* (changes: Changes) {
      if (changes.added.length > 0)
        throw new InputError("a .npy file cannot take new rows: write the output as .csv or .tsv");
      const copy = new DataView(new Uint8Array(bytes).buffer);
      const set = copy[`set${type}`].bind(copy) as (offset: number, value: number | bigint, little: boolean) => void;
      const fit = (value: number) =>
        type.startsWith("Float") ? value : fitInteger(value, 8 * width, !type.includes("Uint"));
      for (let row = 0; row < count; row++) {
        forEachChange(changes, row, (column, value) =>
          set(offset(row, column), type.startsWith("Big") ? BigInt(fit(Number(value))) : fit(Number(value)), little),
        );
      }
      if (first === 0)
        yield* turned
          ? [head.subarray(0, lead), encodeText(text.replace(/:\s*True/, ": False").replace(/ \n$/, "\n"))]
          : [head];
      yield new Uint8Array(copy.buffer);
    };
    yield { format: "NumPy array", table, extras: [], write };
  }
}
