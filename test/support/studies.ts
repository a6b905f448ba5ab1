// Generated studies of each kind, as rows of cells with the header first.
import { Random } from "../../src/random.ts";
import { bytesOf, cellsOf, fillText } from "./files.ts";
import { range } from "./oracle.ts";

export const SAMPLES = ["ctl_1", "ctl_2", "ctl_3", "ctl_4", "trt_1", "trt_2", "trt_3", "trt_4"];

/** Raw intensities, features x samples, of which the low ones tend to be lost. */
export function intensities(features = 300, samples = 8, { seed = 1, limit = true } = {}) {
  const random = new Random(seed);
  return range(features).map(() => {
    const level = 22 + 2 * random.normal();
    return range(samples).map(() => {
      const value = level + 0.4 * random.normal();
      return random.uniform() < (limit ? 0.02 + 0.9 / (1 + Math.exp(3 * (value - 19.5))) : 0.1)
        ? NaN
        : Math.round(2 ** value);
    });
  });
}

export const turn = (table) => table[0].map((_, j) => table.map((row) => row[j]));
export const withIds = (corner, names, table, prefix = "P") => [
  [corner, ...names],
  ...table.map((row, i) => [`${prefix}${i}`, ...row]),
];
export const series = (stem, count) => range(count).map((j) => `${stem}${j + 1}`);

/** A column of `valueAt(row)` at place `at`. */
export const withColumn = ([header, ...rows], name, valueAt, at = header.length) => [
  header.toSpliced(at, 0, name),
  ...rows.map((row, i) => row.toSpliced(at, 0, valueAt(i, row))),
];

export const toCsv = (table, gap = "") =>
  table.map((row) => `${row.map((cell) => (Number.isNaN(cell) ? gap : cell)).join()}\n`).join("");
export const fileOf = (table, gap = "") => ({ name: "study.csv", bytes: bytesOf(toCsv(table, gap)) });

/** The completed table as text cells, and `column(name)` of it. */
export async function fillTable(table, options = {}, gap = "") {
  const result = await fillText(toCsv(table, gap), options, "study.csv");
  const cells = cellsOf(result.text, ",");
  return { ...result, cells, column: (name) => cells.slice(1).map((row) => row[cells[0].indexOf(name)]) };
}

/** Patients with columns in different units, a tenth of the measurements missing. */
export function patients(count = 200, seed = 1) {
  const random = new Random(seed);
  const sometimes = (value) => (random.uniform() < 0.1 ? NaN : value);
  const rows = range(count).map((i) => {
    const [age, size] = [Math.round(55 + 12 * random.normal()), random.normal()];
    const measured = [
      (27 + 4 * size).toFixed(1),
      Math.round(100 + age / 2 + 5 * size + 8 * random.normal()),
      Math.exp(size + random.normal()).toFixed(2),
    ];
    return [i + 1, age, random.below(2) ? "F" : "M", ...measured.map(sometimes)];
  });
  return [["id", "age", "sex", "bmi", "sbp", "crp"], ...rows];
}
