// The library. Everything here works alike in Node and in the browser.
import type { EvaluateOptions, Evaluation } from "./evaluate/evaluate.ts";
import { collect, type Document, sourceOf } from "./formats/document.ts";
import { defaultOutputName, type OpenFile, openFile } from "./formats/index.ts";
import { type Options, settle } from "./options.ts";
import type { View } from "./report/view.ts";
import { planOutputs, stacks } from "./run/file.ts";
import { applyToTable, fitTable, type Model } from "./run/model.ts";
import type { Report } from "./run/report.ts";
import { completeTable, type Outcome, understand } from "./run/table.ts";
import type { Updater } from "./run/updaters.ts";
import { type Completed, type Data, fromData, type Input } from "./table/inputs.ts";

export { type Analyses, pool, type Pooled } from "./design/pool.ts";
export { GpuError, InputError } from "./errors.ts";
export type { EvaluateOptions, Evaluation, Score } from "./evaluate/evaluate.ts";
export { exampleFile, type ExampleName, generateMatrix } from "./examples.ts";
export { stump } from "./methods/stump.ts";
export { type MethodName, methodNames, optionGroups, type Options, type Progress, type Regressor } from "./options.ts";
export { commandLine, methodsSentence, summaryLines } from "./report/words.ts";
export type { Overview } from "./report/overview.ts";
export { heatColour } from "./report/colours.ts";
export type { Area, Patch, View } from "./report/view.ts";
export type { Benchmark } from "./bench/backends.ts";
export { readSampleSheet } from "./design/sheet.ts";
export { loadModel, saveModel } from "./run/modelFile.ts";
export type { Columns, Completed, Data, NumericMatrix, Records } from "./table/inputs.ts";
export type { Role } from "./table/roles.ts";
export type { Model, Report, Updater };

export interface Result<V> {
  values: V;
  /** With `errors: true`: the same shape, each fill's standard error in its place. */
  errors?: V;
  /** With `draws`: that many completed copies. */
  draws?: V[];
  /** From `emma`: its final regressions. */
  readonly updaters?: Updater[];
  report: Report;
}

/** A file's content, and the name that its output's name and format follow. */
export interface FileData {
  name: string;
  bytes: Uint8Array;
}

export interface FileResult extends FileData {
  errors?: Uint8Array;
  report: Report;
  /** The table with its fills, for plots. */
  view(): Promise<View>;
}

function resultOf<V>({ rebuild }: Input, { changes, errors, draws, report }: Outcome): Result<V> {
  return {
    values: rebuild(changes),
    errors: errors && rebuild(errors),
    draws: draws?.map(rebuild),
    report,
  } as Result<V>;
}

const isFile = (data: Data | FileData): data is FileData =>
  (data as FileData | null)?.bytes instanceof Uint8Array && typeof (data as FileData).name === "string";

async function open({ bytes }: FileData, options: Options): Promise<[OpenFile, Document]> {
  const { sheet, header, decimal } = options;
  const file = await openFile(sourceOf(bytes), settle({ sheet, header, decimal }));
  return [file, await file.whole()];
}

const tableOf = async (data: Data | FileData, options: Options) =>
  isFile(data) ? (await open(data, options))[1].table : fromData(data).table;

/** Fills the gaps. The input is never changed. */
export async function impute<D extends Data>(data: D, options: Options = {}): Promise<Result<Completed<D>>> {
  const started = performance.now();
  const settings = settle(options);
  const input = fromData(data);
  input.getReady?.();
  const outcome = await completeTable(input.table, settings, false, started);
  const result = resultOf<Completed<D>>(input, outcome);
  result.report.seconds = (performance.now() - started) / 1000;
  return outcome.updaters ? Object.defineProperty(result, "updaters", { get: outcome.updaters }) : result;
}

/** Fills a file of any supported format. `output` names the result, whose extension may convert it; `model` applies one. */
export async function imputeFile(
  data: FileData,
  { output, model, ...options }: Options & { output?: string; model?: Model } = {},
): Promise<FileResult> {
  const started = performance.now();
  const settings = settle(options);
  const [file, document] = await open(data, options);
  const name = output ?? defaultOutputName(data.name, stacks(settings));
  const write = planOutputs(file, document, { input: data.name, output: name }, settings);
  const own = model ? undefined : await completeTable(document.table, settings, true, started);
  const outcome = own ?? (await applyToTable(model!, document.table, settings, true));
  const chunks = write(outcome);
  const { reading, filled } = own ?? {};
  const view = async () =>
    (await import("./report/view.ts")).View.of(
      reading ?? understand(document.table, settings),
      document.format,
      filled,
    );
  return {
    name,
    bytes: await collect(chunks.output),
    errors: chunks.errors && (await collect(chunks.errors)),
    report: outcome.report,
    view,
  };
}

/** How a file is read, without filling it. */
export async function inspect(data: Data | FileData, options: Options = {}): Promise<View> {
  const document = isFile(data) ? (await open(data, options))[1] : { table: fromData(data).table, format: "table" };
  return (await import("./report/view.ts")).View.of(understand(document.table, settle(options)), document.format);
}

/** Learns a model that `apply` can fill other rows from. */
export async function fit(data: Data | FileData, options: Options = {}): Promise<{ model: Model; report: Report }> {
  return fitTable(await tableOf(data, options), settle(options));
}

export async function apply<D extends Data>(
  model: Model,
  data: D,
  options: Options = {},
): Promise<Result<Completed<D>>> {
  const input = fromData(data);
  input.getReady?.();
  return resultOf(input, await applyToTable(model, input.table, settle(options), false));
}

/** Hides known cells and ranks the methods on them. */
export async function evaluate(data: Data | FileData, options: EvaluateOptions = {}): Promise<Evaluation> {
  return (await import("./evaluate/evaluate.ts")).evaluateTable(await tableOf(data, options), options);
}

/** The plots, which load a plotting library, and the self-contained HTML report made of them. */
export const plots = () => import("./report/index.ts");

/** Times the GPU against the CPU on this computer. */
export const benchmark = async (...options: Parameters<typeof import("./bench/backends.ts").compareBackends>) =>
  (await import("./bench/backends.ts")).compareBackends(...options);
