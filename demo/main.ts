// The way through the app: read a file, show its gaps, impute.
import { type ExampleName, optionGroups, type Options } from "webgpu-impute";
import { byId, showError, showFigures } from "./dom.ts";
import { heatMap } from "./heatmap.ts";
import { type Chosen, optionFields, showDesign, showRoles, TRIAL_OPTIONS } from "./steps/forms.ts";
import { hideResult, showResult } from "./steps/result.ts";
import { describeBackend, runTask, tasks } from "./tasks.ts";

const READING =
  "kind columns categorical missing zeros inapplicable inform by cluster derived log detectionLimit limit bounds feature sample value sheet layer header decimal".split(
    " ",
  );
const EXAMPLE_DESIGNS: Record<ExampleName, Chosen> = {
  expression: {},
  proteomics: { groups: "(.*)_\\d+" },
  trial: { subject: ["patient"], time: "week", arm: "arm", reference: "placebo" },
};

/** What belongs to the file, and what outlasts it. */
let table: Chosen = {};
const method: Chosen = {};
let sheet: { name: string; groups: Record<string, string> } | undefined;
let fileName = "";
/** Counts the readings, so that a slow one cannot show itself after a later one. */
let readings = 0;

/** The options that decide what the table is. Subject and time count once both are chosen. */
function shapeOptions(): Options {
  const names = [...READING, ...(table.subject && table.time ? ["subject", "time", "visits", "where", "windows"] : [])];
  return Object.fromEntries(names.map((name) => [name, table[name]]));
}

async function chooseSheet(file: File): Promise<void> {
  try {
    sheet = { name: file.name, groups: await tasks().readSheet(file) };
    showError("read-error");
  } catch (error) {
    showError("read-error", `${file.name}: ${(error as Error).message}`);
  }
}

async function read(): Promise<void> {
  const own = ++readings;
  const focused = (document.activeElement as HTMLInputElement | null)?.name;
  if (!table.arm) for (const name of ["reference", ...TRIAL_OPTIONS]) delete table[name];
  hideResult();
  showError("read-error");
  showError("run-error");
  byId("shape").textContent = `Reading ${fileName}…`;
  byId("status").textContent = "";
  byId("run").hidden = true;
  const overview = await tasks()
    .inspect(shapeOptions())
    .catch((error: Error) => error);
  if (own !== readings) return;
  byId("reading").hidden = false;
  byId("read-options").replaceChildren(...optionFields(READING, table, read));
  byId("gaps").hidden = byId("run").hidden = overview instanceof Error;
  if (overview instanceof Error) {
    byId("shape").textContent = "";
    byId<HTMLDetailsElement>("read-box").open ||= /--\w/.test(overview.message);
    return showError("read-error", `${fileName}: ${overview.message}`);
  }
  const { format, tableRows, rows, labels, roles, gaps } = overview;
  const count = (value: number) => value.toLocaleString("en");
  const subjects = shapeOptions().subject ? `, ${count(rows)} subjects` : "";
  byId("shape").textContent =
    `${fileName} (${format}): ${count(tableRows)} rows × ${count(roles.length)} columns${subjects}, ${count(gaps)} gaps (${((100 * gaps) / (rows * labels.length)).toFixed(1)}%)`;
  byId("roles-box").hidden = byId("design-box").hidden = false;
  showRoles(overview, table, read);
  showDesign(overview, table, read, chooseSheet);
  if (focused) document.getElementsByName(focused)[0]?.focus();
  byId("gap-map").replaceChildren(heatMap("gaps", overview));
  await showFigures("gap-plots", ({ gapFigures }) => gapFigures(overview));
}

async function open(source: File | ExampleName): Promise<void> {
  table = typeof source === "string" ? { ...EXAMPLE_DESIGNS[source] } : {};
  sheet = undefined;
  byId<HTMLDetailsElement>("design-box").open = Object.keys(table).length > 0;
  byId("roles-box").hidden = byId("design-box").hidden = byId("gaps").hidden = byId("run").hidden = true;
  hideResult();
  try {
    fileName = await tasks().open(source);
  } catch (error) {
    return showError("read-error", error);
  }
  await read();
}

byId("method-options").append(
  ...optionFields([...Object.keys(optionGroups.Method), "preset", "population", "generations"], method),
);

byId("impute").addEventListener("click", async () => {
  const own = readings;
  const shown = { ...table, ...method, ...(sheet && { groups: sheet.name }) } as Options;
  hideResult();
  const result = await runTask({ start: ["impute"] }, (onProgress) =>
    tasks().impute({ ...shown, ...(sheet && { groups: sheet.groups }) }, shown, onProgress),
  );
  if (!result || own !== readings) return;
  byId("status").textContent = describeBackend(result.report);
  await showResult(result);
});

byId("compare").addEventListener("click", async () => {
  const options = {
    ...shapeOptions(),
    backend: method.backend,
    ...(shapeOptions().subject && { masks: "dropout" }),
  } as Options;
  const controls = { start: ["compare"], cancel: "stop-comparing", status: "compare-status" };
  const evaluation = await runTask(controls, (onProgress) => tasks().compare(options, onProgress));
  if (evaluation) await showFigures("comparison", ({ comparisonFigure }) => [comparisonFigure(evaluation)]);
});

const picker = byId<HTMLInputElement>("file");
picker.addEventListener("change", () => {
  if (picker.files?.[0]) void open(picker.files[0]);
  // So that choosing the same file again, once it is corrected, counts as a change.
  picker.value = "";
});
for (const button of document.querySelectorAll<HTMLElement>("[data-example]")) {
  button.addEventListener("click", () => open(button.dataset.example as ExampleName));
}
for (const type of ["dragover", "dragleave", "drop"] as const) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop" && event.dataTransfer?.files[0]) void open(event.dataTransfer.files[0]);
  });
}
