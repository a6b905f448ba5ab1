// AnnData. Only the one matrix is written to; every other byte of the file stays.
import type { Dataset, File } from "h5wasm";
import { InputError } from "../../errors.ts";
import { range } from "../../math/statistics.ts";
import { type Changes, fitInteger, forEachChange } from "../../table/changes.ts";
import { limitSize, numberedNames, type Table, tableOfNumbers } from "../../table/table.ts";
import { listSome } from "../../wording.ts";
import { type Document, reading, type ReadOptions } from "../document.ts";
import { withFile } from "./hdf5.ts";
import { readStore, type Store } from "./store.ts";

const holdsFloats = ({ values }: Store) => values instanceof Float32Array || values instanceof Float64Array;

/** Some rows as a dense table, whose first column is the observations' names. */
function tableOf(store: Store, names: string[], first: number, count: number): Table {
  const { columns, values, sparse, ids, layer, others } = store;
  const width = columns + 1;
  const numbers = new (values instanceof Float32Array ? Float32Array : Float64Array)(count * width);
  for (let row = first, at = 1; row < first + count; row++, at += width) {
    if (!sparse) for (let j = 0; j < columns; j++) numbers[at + j] = Number(values[row * columns + j]);
    else
      for (let k = sparse.starts[row]; k < sparse.starts[row + 1]; k++)
        numbers[at + sparse.columns[k]] = Number(values[sparse.places[k]]);
  }
  const numeric = tableOfNumbers(count, names, numbers, first);
  const data = range(columns).map((j) => j + 1);
  return {
    ...numeric,
    text: (row, column) => (column === 0 ? (ids?.[first + row] ?? String(first + row + 1)) : numeric.text(row, column)),
    notes: [
      ...(ids && store.names
        ? []
        : [
            "The names in obs and var could not be read, so rows and columns go by number here. An .h5ad output keeps them.",
          ]),
      ...(layer === "X" || others.length === 0
        ? []
        : [`Read layer "${layer}"; --layer chooses another (${listSome(others)}).`]),
    ],
    hints: {
      ids: [0],
      data,
      integers: holdsFloats(store) ? [] : data,
      samples: "rows",
      sparse: Boolean(sparse),
      rowLabels: store.labels,
    },
  };
}

/** Where a row's cells are among the stored values; undefined for one that is not stored. */
function placesIn({ columns, sparse }: Store, row: number): (column: number) => number | undefined {
  if (!sparse) return (column) => row * columns + column;
  const own = range(sparse.starts[row + 1] - sparse.starts[row]).map((i) => sparse.starts[row] + i);
  const places = new Map(own.map((k) => [sparse.columns[k], sparse.places[k]]));
  return (column) => places.get(column);
}

export async function openH5ad(bytes: Uint8Array, options: ReadOptions) {
  const { result: store } = await reading("HDF5 file", () =>
    withFile(bytes, "r", (file) => readStore(file, bytes.length, options)),
  );
  const { rows, columns, type, path, sparse } = store;
  const names = ["obs", ...(store.names ?? numberedNames(columns))];

  /** In pieces of about `cells` values. The file is written when the last has been. */
  function* pieces(cells: number): Iterable<Document> {
    const height = Math.max(1, Math.min(rows, Math.floor(cells / columns)));
    limitSize(height, columns);
    let changed: Store["values"] | undefined;
    for (let first = 0; first < rows; first += height) {
      const count = Math.min(height, rows - first);
      const write = (changes: Changes) => {
        if (first === 0) changed = undefined;
        for (let row = 0; row < count + changes.added.length; row++) {
          let placeOf: ReturnType<typeof placesIn> | undefined;
          forEachChange(changes, row, (column, value) => {
            const place = row < count ? (placeOf ??= placesIn(store, first + row))(column - 1) : undefined;
            if (place === undefined && value === 0) return;
            if (place === undefined)
              throw new InputError(
                "this matrix has no room for a fill in a cell that it does not store: make it dense, or write the output as .csv or .tsv",
              );
            const held = holdsFloats(store) ? Number(value) : fitInteger(Number(value), 8 * type.size, type.signed);
            (changed ??= store.values.slice())[place] = typeof store.values[place] === "bigint" ? BigInt(held) : held;
          });
        }
        return [];
      };
      const close = async function* () {
        const whole: [number, number][] = sparse
          ? [[0, store.values.length]]
          : [
              [0, rows],
              [0, columns],
            ];
        const put = (file: File) => (file.get(path) as Dataset).write_slice(whole, changed);
        yield changed ? (await reading("HDF5 file", () => withFile(bytes, "a", put))).bytes! : bytes;
      };
      yield { format: "AnnData", table: tableOf(store, names, first, count), extras: store.keys, write, close };
    }
  }
  return { cells: rows * columns, pieces };
}
