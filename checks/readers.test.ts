import { beforeAll, expect, test } from "vitest";
import { workspace } from "../test/support/files.ts";
import { dataPath, python } from "./support.ts";

const { folder, path, read, run } = workspace();
beforeAll(() => void python("checks/readers.py", "make", folder));

test.each([
  ["all_aml_train_v12.gct", 300, 38, 0],
  ["p100_v13.gct", 96, 96, 1],
  ["modzs_n25x50_v13.gct", 50, 25, 0],
  ["Dunham2002.pcl", 300, 16, 335],
  ["spellman.cdt", 97, 60, 404],
  ["GSE42872_series_matrix.txt.gz", 300, 6, 0],
  ["labor.arff", 57, 17, 326],
  ["proteinGroups.txt", 300, 6, 573],
  ["report.pg_matrix.tsv", 300, 40, 4053],
  ["perseus_phospho.txt", 10, 3, 16],
  ["diauxic_raw_ratios.txt", 300, 7, 0],
  ["r_write_table_spellman_alpha.txt", 300, 18, 290],
  ["GastricCancer_NMR.xlsx", 140, 149, 1069],
  ["krumsiek11.h5ad", 640, 11, 0],
  ["anndata_v0.7.8.h5ad", 30, 20, 0],
  ["diann_pg_multiindex.parquet", 10, 20, 145],
  ["pbmc68k_regressed.npy", 200, 200, 0],
  ["made.parquet", 60, 6, 8],
  ["made.xlsx", 60, 6, 8],
  ["made.npy", 60, 4, 6],
  ["dense.h5ad", 60, 4, 6],
  ["sparse.h5ad", 60, 4, 6],
])("%s is %i x %i with %i gaps, and only those change", (name, rows, columns, gaps) => {
  const input = /^(made|dense|sparse)\./.test(name) ? path(name) : dataPath(`formats/${name}`);
  expect(run(`${input} -o out-${name} --report report.json`).status).toBe(0);
  const report = JSON.parse(read("report.json"));
  expect([
    report.rows,
    report.columns.number.length + report.columns.category.length,
    report.filled,
    report.unfilled,
  ]).toEqual([rows, columns, gaps, 0]);
  expect(Number(python("checks/readers.py", "compare", input, path(`out-${name}`)))).toBe(gaps);
});

test("a GEO file without data rows is an error that says so", () => {
  expect(run(`${dataPath("formats/GSE99709_series_matrix.txt.gz")} -o out.txt`)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/no data rows/),
  });
});
