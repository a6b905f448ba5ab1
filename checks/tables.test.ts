// Real patient tables, scored by an outside script, against missForest's and mice's quoted figures.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { imputeFile } from "../src/index.ts";
import { CLI, cellsOf, textOf } from "../test/support/files.ts";
import { mean } from "../test/support/oracle.ts";
import { SHARED } from "./support.ts";

/** missForest's error, and the better CRPS of mice's pmm and cart. */
const PEERS = {
  biopsy: [0.564, 0.507],
  college: [0.566, 0.525],
  colon: [0.868, 0.84],
  concrete: [0.552, 0.362],
  credit: [0.851, 0.641],
  diabetes: [0.699, 0.634],
  flchain: [0.629, 0.537],
  gbsg: [0.894, 0.852],
  pbc: [0.815, 0.836],
  penguins: [0.407, 0.389],
  vehicle: [0.338, 0.312],
  wdbc: [0.402, 0.383],
};

function ratios(measure, peer, ...options) {
  return Object.entries(PEERS).map(([set, figures]) => {
    const command = [`${SHARED}/score-table.mjs`, set, "--", "node", CLI, "{in}", "-o", "{out}", ...options];
    const scores = JSON.parse(execFileSync("node", command, { encoding: "utf8" }));
    expect(scores.invalid, set).toBe(0);
    return scores[measure] / figures[peer];
  });
}

test("best guesses are possible values, 7% closer than missForest's and nowhere 3% further", () => {
  const found = ratios("error", 0);
  expect(mean(found)).toBeLessThan(0.93);
  expect(Math.max(...found)).toBeLessThan(1.03);
});

test("draws are possible values, and score better than mice's", () => {
  expect(mean(ratios("crps", 1, "--draws", "5"))).toBeLessThan(1);
});

/** The rows of all draws in which `name` was drawn. */
async function drawnRows(path, name, draws) {
  const result = await imputeFile({ name: "a.csv", bytes: readFileSync(`${SHARED}/${path}`) }, { draws });
  const [header, ...cells] = cellsOf(textOf(result.bytes).replaceAll('"', ""), ",");
  const rows = cells.map((row) => Object.fromEntries(header.map((key, j) => [key, row[j]])));
  return rows.filter((row) => row[".imp"] !== "0" && rows[row[".id"] - 1][name] === "NA");
}

test("small boys are not drawn into puberty", async () => {
  const small = (await drawnRows("data/longitudinal/boys.csv", "phb", 20)).filter(({ age }) => age < 5);
  expect(mean(small.map(({ phb }) => Number(phb !== "P1")))).toBeLessThan(0.05);
});

test("counts are drawn whole, and unrelated values with their own spread", async () => {
  for (const { y } of await drawnRows("cases/counts.csv", "y", 10)) expect(y).toMatch(/^\d+$/);
  const drawn = (await drawnRows("cases/unrelated_columns.csv", "y", 5)).map(({ y }) => y ** 2);
  expect(Math.sqrt(mean(drawn))).toBeCloseTo(1, 0.8);
});
