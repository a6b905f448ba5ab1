// All computing happens here, through the public library, so that the page never stalls.
import { expose, transfer } from "comlink";
import * as library from "webgpu-impute";
import type { Area, ExampleName, FileData, Options, Progress, View } from "webgpu-impute";

export type MapName = "gaps" | "fills";
type OnProgress = (progress: Progress) => void;

let file: FileData;
const views: Partial<Record<MapName, View>> = {};
let running = new AbortController();

/** The options that let a task be watched and cancelled. Starting one cancels the one before. */
function watched(onProgress: OnProgress): Options {
  running.abort();
  running = new AbortController();
  return { signal: running.signal, onProgress: (progress) => void onProgress(progress) };
}

const blobOf = (content: Uint8Array | string) => new Blob([content as BlobPart]);

const tasks = {
  cancel: () => running.abort(),

  async open(source: File | ExampleName) {
    running.abort();
    delete views.gaps;
    delete views.fills;
    file =
      typeof source === "string"
        ? library.exampleFile(source)
        : { name: source.name, bytes: new Uint8Array(await source.arrayBuffer()) };
    return file.name;
  },

  async inspect(options: Options) {
    running.abort();
    delete views.fills;
    return (views.gaps = await library.inspect(file, options)).overview();
  },

  readSheet: async (sheet: File) => library.readSampleSheet(new Uint8Array(await sheet.arrayBuffer())),

  /** `shown` are the options as the command takes them. */
  async impute(options: Options, shown: Options, onProgress: OnProgress) {
    delete views.fills;
    const { name, bytes, errors, report, view } = await library.imputeFile(file, {
      ...options,
      errors: !Number(options.etaKnown),
      ...watched(onProgress),
    });
    views.fills = await view();
    return {
      name,
      input: file.name,
      output: blobOf(bytes),
      errors: errors && blobOf(errors),
      report,
      overview: views.fills.overview(),
      summary: library.summaryLines(report),
      command: library.commandLine(file.name, { ...shown, backend: report.backend === "gpu" ? "gpu" : shown.backend }),
      sentence: library.methodsSentence(report),
    };
  },

  compare: (options: Options, onProgress: OnProgress) =>
    library.evaluate(file, { ...options, repeats: 1, ...watched(onProgress) }),

  picture(map: MapName, area: Area) {
    const patch = views[map]?.patch(area);
    if (!patch) return undefined;
    const pixels = new Uint8ClampedArray(4 * patch.levels.length).fill(255);
    patch.levels.forEach((level, i) => pixels.set(library.heatColour(level, patch.states[i]), 4 * i));
    return transfer({ pixels, width: patch.width }, [pixels.buffer]);
  },

  cell(map: MapName, row: number, column: number) {
    const view = views[map];
    return view && { ...view.cell(row, column), row: view.rowName(row), column: view.labels[column] };
  },

  /** A search on a generated trial, and how near it and two other methods come to the truth. */
  async search(options: Options, onProgress: OnProgress) {
    const { rows, columns, truth } = library.generateMatrix(200, 7);
    const values = truth.map((value, i) => {
      const row = Math.floor(i / columns);
      return row % 3 === 0 && i % columns >= 3 + (row % 4) ? NaN : value;
    });
    const fill = async (asked: Options) => {
      const result = await library.impute({ rows, columns, values }, asked);
      const squares = result.values.reduce((total, value, i) => total + (value - truth[i]) ** 2, 0);
      return { report: result.report, error: Math.sqrt(squares / result.report.filled) };
    };
    const { report, error } = await fill({ ...options, method: "cuckoo", ...watched(onProgress) });
    return {
      report,
      errors: { cuckoo: error, em: (await fill({ method: "em" })).error, mean: (await fill({ method: "mean" })).error },
    };
  },

  benchmark: (quick: boolean, onProgress: OnProgress) => library.benchmark({ quick, ...watched(onProgress) }),
};

export type Tasks = typeof tasks;
expose(tasks);
