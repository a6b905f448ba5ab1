import { plots } from "webgpu-impute";
import { byId, jsonBlob, offerDownloads, showFigures } from "./dom.ts";
import { runTask, tasks } from "./tasks.ts";

async function run(quick: boolean): Promise<void> {
  const result = await runTask({ start: ["start", "quick"] }, (onProgress) => tasks().benchmark(quick, onProgress));
  if (!result) return;
  const { tableElement, benchmarkTable } = await plots();
  const { rows, caption } = benchmarkTable(result);
  Object.assign(byId("table"), { hidden: false }).replaceChildren(tableElement(document, rows, caption));
  await showFigures("plots", ({ benchmarkFigures }) => benchmarkFigures(result));
  offerDownloads([{ label: "Export as JSON", name: "webgpu-impute-bench.json", blob: jsonBlob(result) }]);
}

byId("start").addEventListener("click", () => run(false));
byId("quick").addEventListener("click", () => run(true));
