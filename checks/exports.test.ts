// Real exports and the small failing inputs that stand for their kinds, each read as its owner would have it.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { impute, imputeFile, inspect } from "../src/index.ts";
import { Random } from "../src/random.ts";
import { cellsOf, textOf, workspace } from "../test/support/files.ts";
import { atGaps, known, mean, range, rms } from "../test/support/oracle.ts";
import { turn } from "../test/support/studies.ts";
import { dataFile, dataPath, python, SHARED } from "./support.ts";

const { path, read, run } = workspace();
const casePath = (name) => `${SHARED}/cases/${name}`;
const fileOf = (name) => (name.includes("/") ? dataFile(name) : { name, bytes: readFileSync(casePath(name)) });

test.each([
  ["exports/diann22.pg_matrix.tsv.gz", 9, /\.raw$/, "log", 1215],
  ["exports/combined_protein.tsv.gz", 6, / Razor Intensity$/, "log", 2265],
  ["exports/pd24_Proteins.txt.gz", 27, /^Abundances Normalized/, "log", 236],
  ["exports/tmt_integrator.tsv.gz", 24, /^C3/, "linear", 1184],
  ["exports/diann_report.tsv.gz", 1, /^Precursor.Normalised$/, "log", 272],
  ["exports/olink_long.csv.gz", 1, /^NPX$/, "linear", 0],
  ["exports/gsimp_targeted.csv", 41, /^cmpd/, "log", 89],
  ["charge_column.csv", 8, /^(ctl|trt)/, "log", 439],
  ["diann_genes.tsv", 6, /\.raw$/, "log", 25],
  ["silac.txt", 2, /^Ratio H\/L normalized/, "log", 71],
  ["phospho_sites.txt", 6, /^Intensity .$/, "log", 25],
  ["decoy.txt", 6, /^LFQ/, "log", 25],
  ["centred_lfq.txt", 6, /^LFQ/, "linear", 25],
  ["perseus_zeros.txt", 6, /^LFQ/, "log", 25],
  ["zeros.csv", 8, /^(ctl|trt)/, "log", 464],
  ["label_row_numbers.csv", 8, /^(ctl|trt)/, "log", 209],
  ["label_row_words.csv", 8, /^(ctl|trt)/, "log", 209],
  ["name_and_class_rows.txt", 6, /^GSM/, "linear", 31],
  ["below_limit.csv", 6, /^(IL|TNF|CRP)/, "log", 72],
  ["msstats_long.csv", 1, /^Intensity$/, "log", 55],
])("%s is a matrix of %i columns like %s, on a %s scale, with %i gaps", async (name, count, pattern, scale, gaps) => {
  const { plan, columns, filled, unfilled } = (await imputeFile(fileOf(name))).report;
  expect([plan.kind, plan.scale, columns.category, filled, unfilled]).toEqual(["matrix", scale, [], gaps, 0]);
  expect(columns.number).toEqual(Array(count).fill(expect.stringMatching(pattern)));
});

test.each([
  ["exports/spectronaut_long.tsv.gz", /only one sample.*--sample/],
  ["exports/metabolon2.xlsx", /--sheet, from 'Peak Area Data'/],
  ["two_sheets.xlsx", /--sheet, from Batch1, Batch2/],
  ["unflagged_long.csv", /--subject subject --time AVISITN.*--kind records/],
])("%s stops, and names the option", (name, message) => expect(imputeFile(fileOf(name))).rejects.toThrow(message));

test.each([
  ["redcap.csv", 0, 104],
  ["ids.csv", 7, 0],
  ["longitudinal/adsl.csv", 2, 110],
  ["exports/nightingale2.xlsx", 0, 150],
])("%s is records, with %i fills and %i blanks that stay", async (name, filled, unfilled) => {
  expect((await imputeFile(fileOf(name))).report).toMatchObject({ plan: { kind: "records" }, filled, unfilled });
});

test.each([...range(6).map((seed) => `--seed ${seed + 1} --backend cpu`), "--backend gpu"])(
  "DIA-NN's matrix is logged, with a detection limit: %s",
  (flags) => {
    run(`${dataPath("exports/diann22.pg_matrix.tsv.gz")} -o out.tsv --report report.json ${flags}`);
    expect(JSON.parse(read("report.json"))).toMatchObject({
      backend: flags.slice(-3),
      plan: { scale: "log" },
      detectionLimit: true,
      unfilled: 0,
    });
  },
);

// The real file's true values are unknown, so only most of its fills need lie low.
test.each([
  ["own_limits.csv", 0.9],
  ["exports/gsimp_targeted.csv", 0.5],
  ["below_limit.csv", 1],
])("in %s fills lie below their column's lowest value", async (name, share) => {
  const file = fileOf(name);
  const [before, after] = [file, await imputeFile(file)].map(({ bytes }) =>
    cellsOf(textOf(bytes), ",")
      .slice(1)
      .map((row) => row.slice(1).map(parseFloat)),
  );
  const lowest = turn(before).map((column) => Math.min(...known(column)));
  const below = mean(
    atGaps(
      before,
      after.map((row) => row.map((value, j) => Number(value > 0 && value < lowest[j]))),
    ),
  );
  expect(below).toBeGreaterThanOrEqual(share);
});

const matrixOf = async (set) => {
  const view = await inspect(dataFile(`matrices/${set}.tsv.gz`));
  return range(view.rows).map((row) => view.labels.map((_, j) => view.cell(row, j).value));
};

test("methylation has the same error either way round", async () => {
  const [truth, random] = [await matrixOf("methylation"), new Random(1)];
  const masked = truth.map((row) => row.map((value) => (random.uniform() < 0.1 ? NaN : value)));
  const errorOf = (values) =>
    rms(
      known(
        atGaps(
          masked,
          values.map((row, i) => row.map((value, j) => value - truth[i][j])),
        ),
      ),
      Array(1e5).fill(0),
    );
  expect(errorOf(turn((await impute(turn(masked))).values))).toBe(errorOf((await impute(masked)).values));
});

test.each(["tissue", "pickrell", "mtbls79", "ubilength", "methylation", "golub"])(
  "no limit is found in parts of %s that lose cells at random or by batch",
  async (set) => {
    const truth = (await matrixOf(set)).filter((row) => !row.includes(NaN));
    let found = 0;
    for (const seed of range(40)) {
      const random = new Random(seed);
      const part = Array.from(random.sample(truth.length, [30, 80, 400][seed % 3]), (row) => truth[row]);
      const masked = part.map((row) => {
        const batch = random.below(12);
        return row.map((value, j) =>
          (seed % 2 ? random.uniform() < 0.15 : Math.floor((5 * j) / row.length) === batch) ? NaN : value,
        );
      });
      found += Number((await inspect(masked, { kind: "matrix" })).plan.gaps.meaning !== "random");
    }
    expect(found).toBeLessThanOrEqual(1);
  },
);

test.each([
  ...["ordered_levels", "periods", "map_column", "far_date", "nan_in_attrs"].map((name) => [`${name}.parquet`, 17]),
  ...["number_levels", "text_codes", "narrow_decimal", "wide_decimal"].map((name) => [`${name}.parquet`, 24]),
  ...["dependent_formula", "blank_formulas", "merged_cells", "asian_dates", "padded_format"].map((name) => [
    `${name}.xlsx`,
    25,
  ]),
  ["gaps_in_layer.h5ad", 25],
  ["layers_only.h5ad", 25],
])("in its own library, %s has %i cells changed and all else the same", (name, gaps) => {
  expect(run(`${casePath(name)} -o ${name}`).status).toBe(0);
  expect(Number(python("checks/readers.py", "compare", casePath(name), path(name)))).toBe(gaps);
});
