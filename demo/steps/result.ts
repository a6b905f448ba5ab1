// Steps 4 and 5: judging the result, and taking it away.
import { plots } from "webgpu-impute";
import { byId, element, jsonBlob, offerDownloads, showFigures } from "../dom.ts";
import { heatMap } from "../heatmap.ts";
import type { Tasks } from "../worker.ts";

export function hideResult(): void {
  byId("result").hidden = true;
  for (const id of ["fill-map", "result-plots", "comparison"]) byId(id).replaceChildren();
  offerDownloads([]);
}

export async function showResult({
  name,
  input,
  output,
  errors,
  report,
  overview,
  summary,
  command,
  sentence,
}: Awaited<ReturnType<Tasks["impute"]>>): Promise<void> {
  const library = await plots();
  const verdict = summary.find((line) => /expected error/i.test(line));
  byId("verdict").replaceChildren(
    element("strong", {}, `Filled ${report.filled.toLocaleString("en")} gaps. `),
    verdict ?? "",
  );
  const lines = summary
    .filter((line) => line !== verdict)
    .map((line) => element("li", {}, line.replace("use --draws 20", "set Draws to 20 under Options")));
  byId("summary").replaceChildren(
    ...report.warnings.map((warning) => element("li", { className: "warning" }, `Warning: ${warning}`)),
    ...lines,
  );
  const { trial } = report;
  Object.assign(byId("effects"), { hidden: !trial }).replaceChildren(
    ...(trial ? library.trialTables(trial) : []).map(({ rows, caption }) =>
      library.tableElement(document, rows, caption),
    ),
  );
  byId("fill-map").replaceChildren(heatMap("fills", overview));
  byId("command").textContent = command;
  byId("sentence").textContent = sentence;
  byId("result").hidden = false;
  byId("step4").focus({ preventScroll: true });
  byId("run").scrollIntoView();
  await showFigures("result-plots", ({ resultFigures }) => resultFigures(overview, report));
  const stem = name.replace(/\.imputed.*$/, "");
  offerDownloads([
    { label: name, name, blob: output },
    ...(errors ? [{ label: "Standard errors", name: name.replace(".imputed", ".errors"), blob: errors }] : []),
    {
      label: "Report (HTML)",
      name: `${stem}.report.html`,
      blob: new Blob([await library.htmlReport(input, report, overview)], { type: "text/html" }),
    },
    { label: "Report (JSON)", name: `${stem}.report.json`, blob: jsonBlob(report) },
  ]);
}
