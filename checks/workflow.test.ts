import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { CLI, matrixText, workspace } from "../test/support/files.ts";

const { path, read, run, spawn, write } = workspace();
write("in put.tsv", matrixText(3000, 10));
write("small.tsv", matrixText(80, 6));
// The command, except that the first job on shard 2 is killed.
write(
  "flaky.sh",
  `case "$*" in *shards/2.tsv*) [ -e killed ] || { touch killed; exec timeout -s KILL 0.05 "${process.execPath}" "${CLI}" "$@"; };; esac\nexec "${process.execPath}" "${CLI}" "$@"`,
);
const snakemake = (target, ...config) =>
  spawn("snakemake", [
    target,
    "-s",
    resolve("workflow/Snakefile"),
    "--cores",
    "2",
    "--config",
    "command=sh flaky.sh",
    "threads=1",
    ...config,
  ]);

test("the joined file equals one apply, also after a job is killed and the workflow run again", () => {
  const config = ["input=in put.tsv", "output=joined.tsv", "parts=3"];
  expect([snakemake("impute", ...config).status, existsSync(path("killed")), existsSync(path("joined.tsv"))]).toEqual([
    1,
    true,
    false,
  ]);
  expect(snakemake("impute", ...config).status).toBe(0);
  expect(read("joined.tsv")).toBe(run("apply impute-work/model.json - -o -", { input: read("in put.tsv") }).stdout);
});

test("cuckoo runs and evaluate grids spread over jobs", () => {
  expect(snakemake("cuckoo", "input=small.tsv", "seeds=2").status).toBe(0);
  const [first, second] = [1, 2].map((seed) => JSON.parse(read(`impute-work/cuckoo/${seed}.report.json`)).fitness);
  expect(read("impute-work/cuckoo-best.tsv")).toBe(read(`impute-work/cuckoo/${first <= second ? 1 : 2}.tsv`));
  expect(snakemake("evaluate", "input=small.tsv", "methods=mean,em", "rates=0.1,0.2").status).toBe(0);
  expect(JSON.parse(read("impute-work/evaluation.json")).results.map(({ method }) => method)).toEqual([
    "em",
    "mean",
    "em",
    "mean",
  ]);
});
