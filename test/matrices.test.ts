// Matrices as labs have them: only the measurements are filled.
import { expect, test } from "vitest";
import { apply, fit, impute, imputeFile, loadModel, methodNames, saveModel } from "../src/index.ts";
import { Random } from "../src/random.ts";
import { cellsOf, fillText, textOf } from "./support/files.ts";
import { atGaps, column as columnOf, known, mean, range } from "./support/oracle.ts";
import {
  fileOf,
  fillTable,
  intensities,
  SAMPLES,
  series,
  toCsv,
  turn,
  withColumn,
  withIds,
} from "./support/studies.ts";

const values = intensities();
const plain = withIds("id", SAMPLES, values);
const clean = await fillTable(plain);
const expectCleanFills = ({ column }, names = SAMPLES, skipped = 0) =>
  expect(names.map((name) => column(name).slice(skipped))).toEqual(SAMPLES.map(clean.column));
const random = new Random(9);

test.each([
  ["a charge", (i) => 2 + (i % 3), 1],
  ["a count with gaps", (i) => (i % 9 ? 1 + (i % 40) : NaN), 9],
  ["a p-value with gaps", (i) => (i % 7 ? random.uniform().toFixed(4) : NaN), 9],
  ["a mass under no telling name", () => (300 + 900 * random.uniform()).toFixed(4), 1],
  ["a category with gaps", (i) => (i % 20 ? "Homo sapiens" : NaN), 1],
])("%s beside the samples is neither filled nor modelled", async (_, valueAt, at) => {
  const table = withColumn(plain, "extra", valueAt, at);
  const result = await fillTable(table);
  expectCleanFills(result);
  expect(result.column("extra")).toEqual(table.slice(1).map((row) => String(row[at]).replace("NaN", "")));
});

test("a weak sample stays a sample", async () => {
  const weak = values.map((row) => row.with(7, Math.round(row[7] / 300)));
  expect((await fillTable(withIds("id", SAMPLES.with(7, "blank"), weak))).report.columns.number).toHaveLength(8);
});

test.each([
  [["Label", 0, 0, 0, 0, 1, 1, 1, 1]],
  [["Outcome", 1, 1, 2, 2, 3, 3, 3, 3]],
  [["Genotype", "WT", "WT", "WT", "WT", "KO", "KO", "KO", "KO"]],
  [
    ["#CLASS", ..."aaaabbbb"],
    ["Batch", 1, 2, 1, 2, 1, 2, 1, 2],
  ],
])("the label rows from %j on pass through, and give the fills that there are without them", async (...labels) => {
  const result = await fillTable([
    plain[0].with(0, labels.length > 1 ? "#NAME" : "Sample"),
    ...labels,
    ...plain.slice(1),
  ]);
  expect(result.cells.slice(1, 1 + labels.length)).toEqual(labels.map((row) => row.map(String)));
  expectCleanFills(result, SAMPLES, labels.length);
});

test("a label row can give the groups, and --header the row of names", async () => {
  const table = [
    ["long name", ...SAMPLES.map((name) => `run of ${name}`)],
    plain[0],
    ["Class", ..."aaaabbbb"],
    ...plain.slice(1),
  ];
  const { report } = await fillTable(table, { header: 2, groups: "class", minKnown: 4, minKnownIn: "each-group" });
  expect([report.columns.number, report.tooFewKnown.length]).toEqual([
    SAMPLES,
    values.filter((row) => row.includes(NaN)).length,
  ]);
});

test("two families of columns stop the run, which lists them", async () => {
  const names = ["Area", "Height"].flatMap((family) => SAMPLES.map((name) => `${name} ${family}`));
  const table = withIds(
    "compound",
    names,
    values.map((row) => [...row, ...row.map((value) => Math.round(value / 5))]),
  );
  await expect(fillTable(table)).rejects.toThrow(/2 sets of columns.*--columns 2-9.*--columns 10-17/);
  expectCleanFills(await fillTable(table, { columns: "2-9" }), names.slice(0, 8));
});

const each = (...templates) =>
  templates.map((template) => (sample, j) => template.replace("%s", sample).replace("%d", j + 1));
// For each: its other columns, the family of samples, the families that are not, and how it writes a gap.
const EXPORTS = {
  "MaxQuant LFQ": [
    ["Protein IDs", "iBAQ peptides", "Intensity"],
    ...each("LFQ intensity %s", "Intensity %s", "iBAQ %s", "Peptides %s"),
    0,
  ],
  "MaxQuant, through R": [["Protein.IDs", "Intensity"], ...each("LFQ.intensity.%s", "Intensity.%s"), 0],
  "MaxQuant SILAC": [
    ["Protein IDs", "Ratio H/L normalized"],
    ...each("Ratio H/L normalized %s", "Ratio H/L %s", "Ratio H/L count %s", "Intensity L %s"),
    "NaN",
  ],
  "MaxQuant TMT": [
    ["Protein IDs"],
    ...each("Reporter intensity corrected %d", "Reporter intensity %d", "Reporter intensity count %d"),
    0,
  ],
  "MaxQuant TMT, older": [
    ["Leading razor protein"],
    ...each("Reporter intensity %d", "Reporter intensity not corrected %d"),
    0,
  ],
  "MaxQuant sites": [
    ["Proteins", "Localization prob", "Intensity___1"],
    ...each("Intensity %s", "Intensity %s___1", "Intensity %s___2"),
    0,
  ],
  FragPipe: [
    ["Protein ID", "Combined Spectral Count"],
    ...each("%s MaxLFQ Intensity", "%s Intensity", "%s MaxLFQ Total Intensity", "%s Spectral Count"),
    0,
  ],
  "FragPipe, older": [
    ["Protein ID"],
    ...each("%s Razor Intensity", "%s Total Intensity", "%s Unique Intensity", "%s Razor Spectral Count"),
    0,
  ],
  "TMT-Integrator": [["Index", "NumberPSM", "MaxPepProb", "ReferenceIntensity"], ...each("%s"), "NA"],
  "Proteome Discoverer": [
    ["Accession", "# PSMs"],
    ...each("Abundances (Normalized): F%d: Sample", "Abundance: F%d: Sample", "Abundances Count: F%d: Sample"),
    "",
  ],
  "DIA-NN": [["Genes", "N.Sequences", "N.Proteotypic.Sequences"], ...each("D:\\raw\\%s.raw"), ""],
  Spectronaut: [["PG.ProteinGroups"], ...each("[%d] %s.raw.PG.Quantity", "[%d] %s.raw.PG.Qvalue"), "Filtered"],
};
test.each(Object.keys(EXPORTS))("%s: only its samples are filled", async (name) => {
  const [[id, ...others], ...families] = EXPORTS[name];
  const gap = families.pop();
  const [own, ...rest] = families.map((family) => SAMPLES.map(family));
  const rows = values.map((row) => [...others.map(() => row[0]), ...families.flatMap(() => row)]);
  const result = await fillTable(withIds(id, [...others, ...own, ...rest.flat()], rows), {}, gap);
  expect([result.report.plan.tool, result.report.columns.number]).toEqual([
    name.replace(/,.*| (LFQ|SILAC|TMT|sites).*/, ""),
    own,
  ]);
  expectCleanFills(result, own);
  for (const other of rest.flat()) expect(result.column(other)).toContain(String(gap));
});

test.each(["Decoy", "Reverse", "Potential contaminant"])("rows marked in %s stay out of the fit", async (flag) => {
  const wild = range(20).map((i) => [`X${i}`, ...SAMPLES.map((_, j) => 10 ** (3 + ((i + j * j) % 7)))]);
  const { column } = await fillTable(withColumn([...plain, ...wild], flag, (i) => (i >= values.length ? "+" : "")));
  const fills = (of) => SAMPLES.flatMap((name) => of(name).slice(0, values.length).map(Math.log));
  expect(Math.max(...fills(column).map((value, i) => Math.abs(value - fills(clean.column)[i])))).toBeLessThan(0.01);
});

test("zeros are gaps among raw intensities, and values among counts, depth-scaled counts and centred data", async () => {
  expectCleanFills(await fillTable(plain, {}, 0));
  const lfq = SAMPLES.map((name) => `LFQ intensity ${name}`);
  const counts = values.map((row) => row.map((value) => Math.floor((value || 0) / 2e6)));
  const kept = [
    withIds("gene", SAMPLES, counts),
    withIds(
      "gene",
      SAMPLES,
      counts.map((row) => row.map((count, j) => +(count * (200 + 7.3 * j)).toFixed(2))),
    ),
    withIds(
      "Protein IDs",
      lfq,
      counts.map((row) => row.map((count) => (count % 5) - 2)),
    ),
  ];
  for (const table of kept) expect((await fillTable(table)).report.filled).toBe(0);
  const perseus = [
    ["a", "b", "c", "id"],
    ["#!{Type}E", "E", "E", "T"],
    ...values.map((row, i) => [...row.slice(0, 3), `P${i}`]),
  ];
  expect((await fillTable(perseus, {}, 0)).report.filled).toBe(
    values.flatMap((row) => row.slice(0, 3)).filter(Number.isNaN).length,
  );
});

test("zeros that may be either stop a run that would otherwise fill nothing", async () => {
  const table = withIds(
    "gene",
    SAMPLES,
    values.map((row) => row.map((value) => +(value / 1e6).toFixed(4))),
  );
  await expect(fillTable(table, {}, 0)).rejects.toThrow(/--zeros gaps or --zeros values/);
  expect((await fillTable(table, { zeros: "gaps" }, 0)).report.filled).toBe(clean.report.filled);
});

const cells = values.flatMap((row, i) => row.map((value, j) => ({ feature: `P${i}`, sample: SAMPLES[j], value })));
const LONG = {
  MSstats: [["ProteinName", "PeptideSequence", "Condition", "Run", "Intensity"], {}],
  "DIA-NN": [["Protein.Group", "Precursor.Id", "Condition", "Run", "Precursor.Normalised"], {}],
  "plain names": [["family", "metabolite", "group", "sample", "area"], {}],
  options: [["a", "b", "c", "d", "e"], { feature: "b", sample: "d", value: "e" }],
};
test.each(Object.keys(LONG))(
  "a long matrix by %s gets the wide one's fills, and its absent cells as rows",
  async (name) => {
    const [header, options] = LONG[name];
    const rowOf = ({ feature, sample, value }) => [`of ${feature}`, feature, sample.slice(0, 3), sample, value];
    const present = cells.filter(({ value }, i) => i < 8 || i % 8 < 4 || !Number.isNaN(value));
    const { cells: written, report } = await fillTable([header, ...present.map(rowOf)], options);
    const expected = cells.map((cell, i) =>
      rowOf({ ...cell, value: clean.column(cell.sample)[Math.floor(i / 8)] }).join(),
    );
    expect(written.slice(1).map(String).sort()).toEqual(expected.sort());
    expect(report).toMatchObject({
      addedRows: cells.length - present.length,
      filled: clean.report.filled,
      detectionLimit: true,
    });
  },
);

test("a long matrix takes its groups from a column, and is refused with two values for a cell", async () => {
  const table = [
    LONG.MSstats[0],
    ...cells.map(({ feature, sample, value }) => [feature, "K", sample.slice(0, 3), sample, value]),
  ];
  const { report } = await fillTable(table, { groups: "Condition", minKnown: 4, minKnownIn: "any-group" });
  expect(report.tooFewKnown).toHaveLength(
    values.filter((row) => row.slice(0, 4).includes(NaN) && row.slice(4).includes(NaN)).length,
  );
  await expect(fillTable([...table, table[1].with(4, 5)])).rejects.toThrow(/two values for P0\/K in ctl_1.*--feature/);
});

// Cytokines, samples x analytes, and each analyte's limit.
const limits = range(5).map((j) => +(0.5 * 10 ** (j - 2)).toPrecision(1));
const levels = range(100)
  .map(() =>
    [random.normal()].flatMap((shared) =>
      limits.map((limit) => +(2 * limit * Math.exp(0.7 * shared + 0.6 * random.normal())).toPrecision(4)),
    ),
  )
  .filter((row) => row.some((value, j) => value >= limits[j]))
  .slice(0, 80);
const censored = levels.map((row) => row.map((value, j) => (value < limits[j] ? NaN : value)));
const analytes = ["IL2", "IL4", "IL6", "TNF", "CRP"];
const spelled = (spell) =>
  withIds(
    "sample",
    analytes,
    censored.map((row) => row.map((value, j) => value || spell(j))),
  );
const expectBelow = (rows, limitOf) =>
  expect(
    atGaps(
      censored,
      rows.map((row) => row.slice(-5).map((cell, j) => cell > 0 && Number(cell) < limitOf(j))),
    ),
  ).not.toContain(false);
const lowest = (j) => Math.min(...known(columnOf(censored, j)));

test.each(methodNames)(
  "under %s a <LOD lies between 0 and the lowest known value, and a <0.5 below 0.5",
  async (method) => {
    expectBelow(
      (
        await fillTable(
          spelled(() => "<LOD"),
          { method },
        )
      ).cells.slice(1),
      lowest,
    );
    expectBelow(
      (
        await fillTable(
          spelled((j) => `< ${limits[j]}`),
          { method },
        )
      ).cells.slice(1),
      (j) => limits[j],
    );
  },
);

test("fills under a limit are nearer the truth than half the limit is, and every draw lies below it", async () => {
  const errorOf = (rows) =>
    mean(
      atGaps(
        censored,
        rows.map((row, i) => row.map((value, j) => Math.log(value / levels[i][j]) ** 2)),
      ),
    );
  const table = spelled((j) => `<${limits[j]}`);
  const fills = (await fillTable(table)).cells.slice(1).map((row) => row.slice(1));
  expect(errorOf(fills)).toBeLessThan(errorOf(levels.map(() => limits.map((limit) => limit / 2))));
  const drawn = (await fillTable(table, { draws: 5 })).cells.slice(81);
  for (const draw of range(5)) expectBelow(drawn.slice(80 * draw, 80 * (draw + 1)), (j) => limits[j]);
  expect(
    new Set(
      atGaps(
        censored,
        drawn.map((row) => row.slice(-5)),
      ),
    ).size,
  ).toBeGreaterThan(50);
});

test("limits hold from a row, from a column, in a long table and through a saved model", async () => {
  const wide = spelled(() => "");
  expectBelow((await fillTable(wide.toSpliced(1, 0, ["LOD", ...limits]))).cells.slice(2), (j) => limits[j]);
  const byRow = withColumn(
    [["analyte", ...series("s", 80)], ...turn(censored).map((row, j) => [analytes[j], ...row])],
    "LOQ",
    (j) => limits[j],
    1,
  );
  expectBelow(turn((await fillTable(byRow)).cells.slice(1)).slice(2), (j) => limits[j]);
  const long = censored.flatMap((row, i) => row.map((value, j) => [`S${i}`, `OID${j}`, limits[j], value]));
  const npx = (await fillTable([["SampleID", "OlinkID", "LOD", "NPX"], ...long])).column("NPX");
  expectBelow(
    range(80).map((i) => npx.slice(5 * i, 5 * i + 5)),
    (j) => limits[j],
  );
  const file = fileOf(spelled(() => "<LOQ"));
  const model = loadModel(saveModel((await fit(file)).model));
  expectBelow(cellsOf(textOf((await imputeFile(file, { model })).bytes), ",").slice(1), lowest);
  expect((await apply(model, [{ IL2: "<LOQ", IL4: 1, IL6: 9, TNF: 90, CRP: 900 }])).values[0].IL2).toBeLessThan(
    lowest(0),
  );
});

test("a file that reports values below its limits does not have its gaps put there", async () => {
  const long = levels.flatMap((row, i) =>
    row.map((value, j) => [`S${i}`, `OID${j}`, limits[j], (i + j) % 17 ? value : NaN]),
  );
  const { report } = await fillTable([["SampleID", "OlinkID", "LOD", "NPX"], ...long]);
  expect([report.plan.gaps.meaning, report.warnings.join()]).toEqual(["random", expect.stringMatching(/--limit/)]);
});

test("each feature's own limit is found; and none where the same skewed features lose cells at random or by batch", async () => {
  const panel = turn(intensities(60, 50, { limit: false }).map((row) => row.map((value) => value || mean(known(row)))));
  const cuts = turn(panel).map((column, j) => column.toSorted((a, b) => a - b)[(j % 4) * 5]);
  const table = panel.map((row) => row.map((value, j) => (value < cuts[j] ? NaN : value)));
  const { values: filled, report } = await impute(table);
  expect(report.plan.gaps.meaning).toBe("own limits");
  expect(
    mean(
      atGaps(
        table,
        filled.map((row) => row.map((value, j) => Number(value < cuts[j]))),
      ),
    ),
  ).toBeGreaterThan(0.9);
  const skewed = panel.map((row) => row.map((value) => value * Math.exp(Math.abs(random.normal()))));
  for (const lost of [() => random.uniform() < 0.15, (i, j) => j % 3 === 0 && Math.floor(i / 10) === j % 5])
    expect(
      (await impute(skewed.map((row, i) => row.map((value, j) => (lost(i, j) ? NaN : value))))).report.plan.gaps
        .meaning,
    ).toBe("random");
});

test.each([
  ["\0".repeat(12) + "\xc2\xea\x81\x60\xb3\x14", /SAS data set.*read_sas/],
  ["HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!", /SAS transport/],
  ["$FL2@(#) IBM SPSS", /SPSS/],
  ["<stata_dta><header>", /Stata/],
  ["\x72\x02\x01\0\x05\0", /Stata/],
  ["X\n\0\0\0\x03\0\x04", /\.rds.*readRDS/],
  ["RDX3\nX\n", /RData/],
  ["COM\tmade by hand\nMTD\tmzTab-version\t1.0.0\n", /mzTab/],
  ["^DATABASE = GeoMiame\n!Database_name = GEO\n", /SOFT.*series matrix/],
])("a file that starts %j is named, with the way round", async (start, message) => {
  const error = await imputeFile({ name: "a", bytes: Buffer.from(start.padEnd(200), "latin1") }).catch(
    (thrown) => thrown,
  );
  expect([error.name, error.message]).toEqual(["InputError", expect.stringMatching(message)]);
  expect(error.message).not.toMatch(/damaged/);
});

test("on conversion a formula stays text, and a sign or a number stays as it is", async () => {
  const ids = ["=cmd|' /C calc'!A0", "@SUM(A1)", "+1+1", "-2+3", "+", "-5", "-1e-3", "ok"];
  const text = toCsv([["id", "a", "b"], ...ids.map((id, i) => [id, i, i ? -i : NaN])]).replaceAll(",", "\t");
  const written = cellsOf((await fillText(text, { method: "mean", output: "a.csv" }, "a.tsv")).text, ",");
  expect(columnOf(written, 0).slice(1)).toEqual(ids.map((id, i) => (i < 4 ? `'${id}` : id)));
});

const longRows = () => {
  const rows = intensities(40, 4, { limit: false }).flatMap((own, i) =>
    own.map((value, j) => [`P${i}`, SAMPLES[j], value]),
  );
  return [["protein", "sample", "intensity"], ...rows.filter(([, , value], i) => i !== 9 && !Number.isNaN(value))];
};

test("a stray space in a long matrix's name changes nothing", async () => {
  const spaced = longRows().map((row, i) => (i === 2 ? [`${row[0]} `, ...row.slice(1)] : row));
  const [clean, other] = [await fillTable(longRows()), await fillTable(spaced)];
  expect(other.column("protein").map((name) => name.trim())).toEqual(clean.column("protein"));
});

test.each([0, 1])("a name in another case in column %i of a long matrix stops the run", async (column) => {
  const respelled = (name) => (column ? name.toUpperCase() : name.toLowerCase());
  const slipped = longRows().map((row, i) => (i === 2 ? row.with(column, respelled(row[column])) : row));
  await expect(fillTable(slipped)).rejects.toThrow(/spelled in two ways/);
});
