// One matrix of an AnnData file as it is stored, with the names and labels that go with it.
import h5wasm, { type Dataset, type File, type Group } from "h5wasm";
import { InputError } from "../../errors.ts";
import { limitSize } from "../../table/table.ts";
import { listSome } from "../../wording.ts";
import type { ReadOptions } from "../document.ts";
import { limitExpansion } from "../wrapping.ts";

export type Stored = { [index: number]: number | bigint; length: number; slice(): Stored };

export interface Store {
  layer: string;
  others: string[];
  rows: number;
  columns: number;
  /** The dataset of the stored values. */
  path: string;
  values: Stored;
  type: { size: number; signed: boolean };
  /** A sparse matrix's stored cells, row by row: each one's column, and its place in `values`. */
  sparse?: { starts: Uint32Array; columns: Uint32Array; places: Uint32Array };
  ids?: string[];
  names?: string[];
  labels: Map<string, string[]>;
  keys: string[];
}

const LZF = 32000;

/** Undefined where it cannot be read. The LZF plugin crashes on text whose unpacked size the file does not give. */
function textsOf(node: unknown): string[] | undefined {
  if (node instanceof h5wasm.Group) {
    const [levels, codes, values, mask] = ["categories", "codes", "values", "mask"].map((name) =>
      textsOf(node.get(name)),
    );
    return levels
      ? codes?.map((code) => levels[Number(code)] ?? "")
      : values?.map((value, i) => (/^(1|true)$/.test(mask?.[i] ?? "") ? "" : value));
  }
  if (!(node instanceof h5wasm.Dataset) || node.shape?.length !== 1) return undefined;
  if (node.filters.some(({ id, cd_values: settings }) => id === LZF && !settings[2])) return undefined;
  return Array.from(node.value as ArrayLike<unknown>, String);
}

/** The index of obs or var, and on request its other columns. */
function frameOf(file: File, axis: "obs" | "var", length: number, withColumns: boolean) {
  const frame = file.get(axis);
  if (!(frame instanceof h5wasm.Group)) return { columns: new Map<string, string[]>() };
  const indexName = String(frame.attrs._index?.value ?? "_index");
  const all = (withColumns ? frame.keys() : [indexName]).map((name) => [name, textsOf(frame.get(name))!] as const);
  const columns = new Map(all.filter(([, texts]) => texts?.length === length));
  // Before version 0.8 a category's levels stood apart from its codes.
  for (const [name, codes] of frame.keys().includes("__categories") ? columns : []) {
    const levels = textsOf((frame.get("__categories") as Group).get(name));
    if (levels)
      columns.set(
        name,
        codes.map((code) => levels[Number(code)] ?? ""),
      );
  }
  return { index: columns.get(indexName), columns };
}

function byRows(rows: number, columns: number, pointers: Stored, indices: Stored, isByRow: boolean): Store["sparse"] {
  const forEachCell = (visit: (row: number, column: number, place: number) => void) => {
    for (let major = 0, k = 0; major < pointers.length - 1; major++) {
      for (const end = Math.min(Number(pointers[major + 1]), indices.length); k < end; k++) {
        const [row, column] = isByRow ? [major, Number(indices[k])] : [Number(indices[k]), major];
        if (!(row < rows && column < columns && row >= 0 && column >= 0))
          throw new Error("a stored cell lies outside its matrix");
        visit(row, column, k);
      }
    }
  };
  const sparse = {
    starts: new Uint32Array(rows + 1),
    columns: new Uint32Array(indices.length),
    places: new Uint32Array(indices.length),
  };
  forEachCell((row) => sparse.starts[row + 1]++);
  for (let row = 0; row < rows; row++) sparse.starts[row + 1] += sparse.starts[row];
  const next = sparse.starts.slice();
  forEachCell((row, column, place) => {
    sparse.columns[next[row]] = column;
    sparse.places[next[row]++] = place;
  });
  return sparse;
}

export function readStore(file: File, fileSize: number, { layer: asked, choose }: ReadOptions): Store {
  const keys = file.keys();
  const layers = [
    ...(keys.includes("X") ? ["X"] : []),
    ...(keys.includes("layers") ? (file.get("layers") as Group).keys() : []),
  ];
  if (layers.length === 0)
    throw new InputError("this HDF5 file has no X and no layers, so it is no AnnData matrix: export its table as CSV");
  if (asked !== undefined && !layers.includes(asked))
    throw new InputError(`--layer: there is no layer "${asked}"; there are ${listSome(layers, 12)}`);
  const homeOf = (name: string) => (name === "X" ? name : `layers/${name}`);
  const pathOf = (name: string) =>
    file.get(homeOf(name)) instanceof h5wasm.Group ? `${homeOf(name)}/data` : homeOf(name);
  let held: { path: string; values: Stored } | undefined;
  const valuesOf = (path: string) => {
    const { metadata } = file.get(path) as Dataset;
    limitExpansion(metadata.total_size * metadata.size, fileSize);
    limitSize(metadata.total_size, 1);
    return held?.path === path
      ? held.values
      : (held = { path, values: (file.get(path) as Dataset).value as unknown as Stored }).values;
  };
  const hasGaps = (name: string) => Array.prototype.includes.call(valuesOf(pathOf(name)), NaN);
  const layer = asked ?? choose.layer(layers.map((name) => ({ name, hasGaps: () => hasGaps(name) })));

  const [home, path] = [homeOf(layer), pathOf(layer)];
  const node = file.get(home) as Group | Dataset;
  const shape =
    node instanceof h5wasm.Group
      ? ((node.attrs.shape ?? node.attrs.h5sparse_shape).value as ArrayLike<number | bigint>)
      : node.shape!;
  const [rows, columns] = Array.from(shape, Number);
  if (shape.length !== 2) throw new InputError(`${layer} must have two axes`);
  limitSize(0, columns);
  limitSize(rows, 1);
  const values = valuesOf(path);
  if (!ArrayBuffer.isView(values) || (file.get(path) as Dataset).dtype === "<e")
    throw new InputError(`${layer} must hold float32, float64 or integers`);
  const isByRow =
    node instanceof h5wasm.Group &&
    /csr/.test(String((node.attrs["encoding-type"] ?? node.attrs.h5sparse_format).value));
  const obs = frameOf(file, "obs", rows, true);
  return {
    layer,
    others: layers.filter((name) => name !== layer),
    rows,
    columns,
    path,
    values: values as Stored,
    type: (file.get(path) as Dataset).metadata,
    sparse:
      path === home
        ? undefined
        : byRows(rows, columns, valuesOf(`${home}/indptr`), valuesOf(`${home}/indices`), isByRow),
    ids: obs.index,
    names: frameOf(file, "var", columns, false).index,
    labels: obs.columns,
    keys: keys.filter((key) => key !== layer),
  };
}
