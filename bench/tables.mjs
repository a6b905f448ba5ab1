// Speed on patient tables. `node bench/tables.mjs RSCRIPT TSV...` hides a fifth of each complete table, and times the
// library beside missForest and mice. Without arguments it times generated tables of 50 mixed columns.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { randomLcg, randomNormal } from "d3-random";
import { imputeFile } from "../dist/node/index.js";

const uniform = randomLcg(1);
const normal = randomNormal.source(uniform)();
const withGaps = ([header, ...rows]) =>
  [header, ...rows.map((row) => row.map((cell) => (uniform() < 0.2 ? "NA" : cell)))]
    .map((row) => `${row.join("\t")}\n`)
    .join("");

async function seconds(text, options, runs = 3) {
  const times = [];
  while (times.length < runs)
    times.push((await imputeFile({ name: "table.tsv", bytes: Buffer.from(text) }, options)).report.seconds);
  return times.sort((a, b) => a - b)[runs >> 1];
}

const kinds = [
  (z) => (50 + 10 * z).toFixed(2),
  (z) => Math.exp(z).toFixed(3),
  (z) => Math.floor(Math.exp(0.7 * z + 1)),
  (z) => (z > 0.5 ? "yes" : "no"),
  (z) => ["none", "mild", "moderate", "severe"][Math.max(0, Math.min(3, Math.floor(z + 2)))],
];

function generated(rows) {
  const names = Array.from({ length: 50 }, (_, j) => `${["level", "lab", "events", "sign", "grade"][j % 5]}${j}`);
  const row = (factors) => names.map((_, j) => kinds[j % 5](0.7 * factors[j % 4] + 0.7 * normal()));
  return withGaps([names, ...Array.from({ length: rows }, () => row(Array.from({ length: 4 }, normal)))]);
}

const [rscript, ...paths] = process.argv.slice(2);
for (const path of paths) {
  const lines = readFileSync(path, "utf8").trim().split("\n");
  const input = withGaps(lines.map((line) => line.split("\t")));
  const script = fileURLToPath(new URL("peers/tables.R", import.meta.url));
  const [forest, pmm, cart] = execFileSync(rscript, [script], { input, encoding: "utf8" }).split(" ");
  const [guesses, draws] = [await seconds(input), await seconds(input, { draws: 5 })];
  const times = (theirs, ours) => `${(theirs / ours).toFixed(1)} x`;
  console.log(
    `${path}: ${guesses.toFixed(2)} s, missForest ${times(forest, guesses)}; 5 draws ${draws.toFixed(2)} s, pmm ${times(pmm, draws)}, cart ${times(cart, draws)}`,
  );
}
for (const rows of rscript ? [] : [1e4, 1e5]) {
  const took = await seconds(generated(rows), {}, 1);
  console.log(`${rows} rows: ${took.toFixed(1)} s, peak ${Math.round(process.resourceUsage().maxRSS / 1e3)} MB`);
}
