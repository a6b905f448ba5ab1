// One job through the library, in a process of its own: library.mjs OPTIONS_JSON INPUT.npy OUTPUT
import { readFileSync, writeFileSync } from "node:fs";
import { impute } from "../dist/node/index.js";
import { peakMegabytes } from "./peak.mjs";

const [options, source, target] = process.argv.slice(2);
const bytes = readFileSync(source);
const [rows, columns] = /\((\d+), (\d+)\)/
  .exec(bytes.toString("latin1", 0, 128))
  .slice(1)
  .map(Number);
const values = new Float32Array(bytes.buffer, bytes.byteOffset + 128, rows * columns);
const times = [];
let [result, megabytes] = [];
while (times.length < 5 && times.reduce((a, b) => a + b, 0) < 4) {
  const start = performance.now();
  result = await impute({ rows, columns, values }, JSON.parse(options));
  times.push((performance.now() - start) / 1000);
  megabytes ??= peakMegabytes();
}
writeFileSync(target, result.values);
const { usage, evaluations, iterations } = result.report;
console.log(
  JSON.stringify({
    first: times[0],
    seconds: times.toSorted((a, b) => a - b)[times.length >> 1],
    megabytes,
    usage,
    evaluations,
    iterations,
  }),
);
