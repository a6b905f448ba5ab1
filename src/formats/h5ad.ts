// AnnData. Only X is written to; every other byte of the file stays.
import { platform } from "#platform";
import lzf from "../../node_modules/h5wasm-plugins/plugins/libH5Zlzf.so?base64";
import h5wasm, { type Dataset, type File, type Group } from "h5wasm";
import { InputError, messageOf } from "../errors.ts";
import { range } from "../math/statistics.ts";
import { type Changes, fitInteger, forEachChange } from "../table/changes.ts";
import { limitSize, numberedNames, type Table, tableOfNumbers } from "../table/table.ts";
import { type Document, reading } from "./document.ts";
import { limitExpansion } from "./wrapping.ts";

type Stored = { [index: number]: number | bigint; length: number; slice(): Stored };

let opened = 0;
let ready: ReturnType<typeof start> | undefined;

/** HDF5 has gzip built in; LZF, which anndata also writes, comes as a plugin. */
async function start() {
  const module = await h5wasm.ready;
  module.activate_throwing_error_handler();
  module.FS.mkdir("/plugins");
  module.FS.writeFile("/plugins/libH5Zlzf.so", platform.fromBase64(lzf));
  module.insert_plugin_search_path("/plugins", 0);
  return module.FS;
}

/** Works on a copy in HDF5's own in-memory file system, and returns that copy's bytes on request. */
async function withFile<T>(
  bytes: Uint8Array,
  mode: "r" | "a",
  work: (file: File) => T,
): Promise<{ result: T; bytes?: Uint8Array }> {
  const FS = await (ready ??= start());
  const path = `/${opened++}.h5ad`;
  FS.writeFile(path, bytes);
  try {
    const file = new h5wasm.File(path, mode);
    let result: T;
    try {
      result = work(file);
    } finally {
      file.close();
    }
    return { result, bytes: mode === "a" ? FS.readFile(path) : undefined };
  } catch (cause) {
    // HDF5 reports its whole call stack, of which the last line is the cause.
    throw cause instanceof InputError
      ? cause
      : new Error(
          /plugin/i.test(messageOf(cause))
            ? "it uses a compression other than gzip or lzf"
            : messageOf(cause).trim().split("\n").at(-1)!.trim(),
          { cause },
        );
  } finally {
    FS.unlink(path);
  }
}

const LZF = 32000;

/** Undefined where they cannot be read. The LZF plugin crashes on text whose unpacked size the file does not give. */
function indexOf(file: File, axis: "obs" | "var", length: number): string[] | undefined {
  const frame = file.get(axis) as Group | null;
  const index = frame instanceof h5wasm.Group ? frame.get(String(frame.attrs._index?.value ?? "_index")) : null;
  const strings = index instanceof h5wasm.Group ? index.get("values") : index;
  if (!(strings instanceof h5wasm.Dataset) || strings.shape?.[0] !== length) return undefined;
  if (strings.filters.some(({ id, cd_values: settings }) => id === LZF && !settings[2])) return undefined;
  return Array.from(strings.value as ArrayLike<unknown>, String);
}

function readX(file: File, fileSize: number) {
  const x = file.get("X");
  if (!(x instanceof h5wasm.Dataset || x instanceof h5wasm.Group))
    throw new InputError("this HDF5 file has no X, so it is no AnnData matrix");
  const sparse = x instanceof h5wasm.Group;
  const shape = sparse ? ((x.attrs.shape ?? x.attrs.h5sparse_shape).value as ArrayLike<number | bigint>) : x.shape!;
  const [rows, columns] = Array.from(shape, Number);
  if (shape.length !== 2) throw new InputError("X must have two axes");
  limitSize(rows, columns);
  const path = sparse ? "X/data" : "X";
  const valuesOf = (name: string) => {
    const dataset = file.get(name) as Dataset;
    limitExpansion(dataset.metadata.total_size * dataset.metadata.size, fileSize);
    return dataset.value as unknown as Stored;
  };
  const values = valuesOf(path);
  if (!ArrayBuffer.isView(values) || (file.get(path) as Dataset).dtype === "<e")
    throw new InputError("X must hold float32, float64 or integers");
  // The first column is the observations' names.
  const width = columns + 1;
  const numbers = new (values instanceof Float32Array ? Float32Array : Float64Array)(rows * width);
  const places = sparse ? new Int32Array(rows * width).fill(-1) : undefined;
  if (places) {
    const byRow = /csr/.test(String((x.attrs["encoding-type"] ?? x.attrs.h5sparse_format).value));
    const [pointers, indices] = [valuesOf("X/indptr"), valuesOf("X/indices")];
    for (let major = 0, k = 0; major < pointers.length - 1; major++) {
      for (; k < Math.min(Number(pointers[major + 1]), values.length); k++) {
        const cell = byRow ? major * width + Number(indices[k]) + 1 : Number(indices[k]) * width + major + 1;
        numbers[cell] = Number(values[k]);
        places[cell] = k;
      }
    }
  } else
    for (let i = 0; i < rows; i++)
      for (let j = 0; j < columns; j++) numbers[i * width + j + 1] = Number(values[i * columns + j]);
  const placeOf = (row: number, column: number) => places?.[row * width + column] ?? row * columns + column - 1;
  return {
    rows,
    columns,
    numbers,
    values: values as Stored,
    path,
    placeOf,
    type: (file.get(path) as Dataset).metadata,
    ids: indexOf(file, "obs", rows),
    names: indexOf(file, "var", columns),
    keys: file.keys(),
  };
}

export async function readH5ad(bytes: Uint8Array): Promise<Document> {
  const { result: x } = await reading("HDF5 file", () => withFile(bytes, "r", (file) => readX(file, bytes.length)));
  const numeric = tableOfNumbers(x.rows, ["obs", ...(x.names ?? numberedNames(x.columns))], x.numbers);
  const data = range(x.columns).map((j) => j + 1);
  const floats = x.values instanceof Float32Array || x.values instanceof Float64Array;
  const table: Table = {
    ...numeric,
    text: (row, column) => (column === 0 ? (x.ids?.[row] ?? String(row + 1)) : numeric.text(row, column)),
    notes:
      x.ids && x.names
        ? []
        : [
            "The names in obs and var could not be read, so rows and columns go by number here. An .h5ad output keeps them.",
          ],
    hints: { ids: [0], data, integers: floats ? [] : data },
  };
  const write = async function* (changes: Changes): AsyncIterable<Uint8Array> {
    const values = x.values.slice();
    for (let row = 0; row < x.rows + changes.added.length; row++) {
      forEachChange(changes, row, (column, value) => {
        const place = row < x.rows ? x.placeOf(row, column) : -1;
        if (place < 0)
          throw new InputError(
            "this X has no room for a fill in a cell that it does not store: make it dense, or write the output as .csv or .tsv",
          );
        const held = floats ? Number(value) : fitInteger(Number(value), 8 * x.type.size, x.type.signed);
        values[place] = typeof values[place] === "bigint" ? BigInt(held) : held;
      });
    }
    if (changes.values.length === 0) return yield bytes;
    const put = (file: File) =>
      (file.get(x.path) as Dataset).write_slice(
        x.path === "X"
          ? [
              [0, x.rows],
              [0, x.columns],
            ]
          : [[0, values.length]],
        values,
      );
    yield (await reading("HDF5 file", () => withFile(bytes, "a", put))).bytes!;
  };
  return { format: "AnnData", table, extras: x.keys.filter((key) => key !== "X"), write };
}
