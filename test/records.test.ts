// Patient tables: what is no measurement, or does not apply, stays as it is.
import { expect, test } from "vitest";
import { apply, fit, imputeFile, inspect, summaryLines } from "../src/index.ts";
import { Random } from "../src/random.ts";
import { range } from "./support/oracle.ts";
import { fileOf, fillTable, patients, withColumn } from "./support/studies.ts";

const table = patients();
const random = new Random(4);

test.each(["patient_nbr", "zip", "Postcode", "MRN", "encounter_no", "ref"])(
  "%s is an id, and is never filled",
  async (name) => {
    const { column, report } = await fillTable(
      withColumn(table, name, (i) => (i % 10 ? 1e7 + random.below(8e7) : NaN)),
    );
    expect([report.columns.id, column(name).filter((cell) => cell === "").length]).toEqual([["id", name], 20]);
  },
);

test("the summary counts the fills of each column", async () => {
  const gaps = (j) => table.filter((row) => Number.isNaN(row[j])).length;
  expect(summaryLines((await fillTable(table)).report)).toContain(
    `Fills by column: bmi ${gaps(3)}, sbp ${gaps(4)}, crp ${gaps(5)}.`,
  );
});

const status = withColumn(table, "status", (i) => (i % 5 < 2 ? "completed" : "left"));
const reasons = withColumn(status, "reason", (i) =>
  i % 5 < 2 || i % 50 === 4 ? NaN : ["adverse event", "moved"][i % 2],
);

test("a blank that does not apply stays empty and is named, in draws and through a model too; a real gap beside it is filled", async () => {
  const { column, report } = await fillTable(reasons);
  expect(column("reason").map((cell) => cell === "")).toEqual(range(200).map((i) => i % 5 < 2));
  expect(summaryLines(report).join()).toMatch(/Not applicable.* reason where status is completed/);
  expect(
    (await fillTable(reasons, { draws: 2 }))
      .column("reason")
      .slice(200)
      .filter((cell) => cell === "NA"),
  ).toHaveLength(160);
  const { model } = await fit(fileOf(reasons));
  const row = { age: 50, sex: "F", bmi: 25, sbp: 120, crp: 1, reason: null };
  const { values } = await apply(
    model,
    ["completed", "left"].map((own) => ({ ...row, status: own })),
  );
  expect(values.map(({ reason }) => reason)).toEqual([null, expect.any(String)]);
  expect((await fillTable(reasons, { inapplicable: "fill" })).report.unfilled).toBe(0);
});

test("gaps at random, however many, never pass for not applicable", async () => {
  for (const seed of range(60)) {
    const own = new Random(seed);
    let noisy = patients(30 + 5 * seed, seed);
    for (const k of range(6))
      noisy = withColumn(noisy, `item ${"abcdef"[k]}`, () =>
        own.uniform() < 0.1 * (k + 1) ? "NA" : "uvwxyz"[own.below(k + 1)],
      );
    expect((await inspect(fileOf(noisy))).plan.columns.filter(({ inapplicable }) => inapplicable)).toEqual([]);
  }
});

const events = [
  ["record_id", "redcap_event_name", "height", "weight", "mood"],
  ...range(8).flatMap((id) => [
    [id, `enrolment_arm_${1 + (id % 2)}`, 160 + 3 * id, 60 + 2 * id, NaN],
    ...[1, 2].map((visit) => [id, `visit_${visit}_arm_${1 + (id % 2)}`, NaN, 61 + 2 * id, (id * visit) % 7]),
  ]),
];

test("fields that an event never collects stay empty, and a missed event is added in the subject's own arm", async () => {
  expect((await fillTable(events)).report).toMatchObject({ filled: 0, unfilled: 24 });
  const { cells } = await fillTable(events.slice(0, -1), { subject: "record_id", time: "redcap_event_name" });
  expect([cells.length, cells.at(-1)]).toEqual([
    25,
    ["7", "visit_2_arm_2", "", expect.stringMatching(/^[67]\d/), expect.stringMatching(/\d/)],
  ]);
});

test.each([
  ["subject", "AVISITN", /--subject subject --time AVISITN.*--kind records/],
  ["Chick", "Day of life", /--subject Chick --time 'Day of life'/],
])("repeated rows of one %s stop the run, which names the options", async (subject, time, message) => {
  const visits = [
    [subject, time, "y"],
    ...range(120).map((i) => [1 + Math.floor(i / 4), i % 4, i % 11 ? (20 + random.normal()).toFixed(1) : NaN]),
  ];
  await expect(fillTable(visits)).rejects.toThrow(message);
  expect((await imputeFile(fileOf(visits), { kind: "records" })).report.filled).toBe(11);
});
