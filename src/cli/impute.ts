// The commands that fill a file: the plain one, fit and apply.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { InputError } from "../errors.ts";
import { defaultOutputName, type OpenFile } from "../formats/index.ts";
import { MOST_VARIABLES } from "../methods/method.ts";
import { type Options, type Settings, settle } from "../options.ts";
import type { Overview } from "../report/overview.ts";
import { withCommas } from "../report/words.ts";
import { planOutputs } from "../run/file.ts";
import { Applier, fitTable, type Model, modelObstacle } from "../run/model.ts";
import type { Report } from "../run/report.ts";
import { warmUp } from "../run/session.ts";
import { MEMORY_PER_BYTE, pieceSize, sampleRows, streamThrough } from "../run/stream.ts";
import { completeTable } from "../run/table.ts";
import { about, openInput, readBytes } from "./input.ts";
import { Outputs } from "./outputs.ts";
import { showProgress, summarise } from "./terminal.ts";

export type Flags = Omit<Options, "errors"> & {
  output?: string;
  report?: string;
  errors?: string;
  memory?: string;
  overwrite?: boolean;
  quiet?: boolean;
};

const DEFAULT_MEMORY = 1e9;
const WARM_UP_BYTES = 1e6;

function parseMemory(text: string | undefined): number {
  if (text === undefined) return DEFAULT_MEMORY;
  const [, amount, unit] = /^([\d.]+)\s*([kmgt]?)i?b?$/i.exec(text) ?? [];
  // A bare number is megabytes, as schedulers count, unless it is so large that it must be bytes.
  const bytes =
    Number(amount) * (unit ? 1000 ** (1 + "kmgt".indexOf(unit.toLowerCase())) : Number(amount) >= 1e6 ? 1 : 1e6);
  if (!(bytes >= 1e6)) throw new InputError(`--memory takes a size of at least 1M, such as 500M or 8G, not "${text}"`);
  return bytes;
}

/** One command's settings and outputs, checked before its input is read. */
class Job {
  readonly started = performance.now();
  readonly settings: Settings;
  readonly memory: number;
  readonly outputs: Outputs;
  private readonly sheet: string | undefined;

  constructor(
    readonly path: string,
    readonly output: string,
    readonly flags: Flags,
    otherInputs: string[] = [],
  ) {
    const { output: _, report, errors, memory, overwrite, quiet: __, ...options } = flags;
    if (report && !/^-$|\.(json|html?)$/i.test(report))
      throw new InputError("--report takes a name that ends in .json or .html");
    this.settings = settle({ ...options, errors: errors ? true : undefined, onProgress: showProgress });
    this.memory = parseMemory(memory);
    this.sheet = typeof options.groups === "string" && existsSync(options.groups) ? options.groups : undefined;
    this.outputs = new Outputs(
      [path, ...otherInputs, ...(this.sheet ? [this.sheet] : [])],
      [output, report, errors],
      overwrite,
    );
  }

  async open(model?: Model): Promise<OpenFile> {
    const { sheet } = this;
    if (sheet)
      this.settings.groups = await about(sheet, async () =>
        (await import("../design/sheet.ts")).readSampleSheet(await readBytes(sheet)),
      );
    return openInput(this.path, { ...this.settings, commaByDefault: model?.decimalComma });
  }

  /** Whether the file must stream. Unless --memory insists, a job that streaming cannot do, or does badly, stays in memory. */
  async mustStream(file: OpenFile): Promise<boolean> {
    if (file.kind === "xlsx" || file.kind === "h5ad" || !(await file.exceeds(this.memory / MEMORY_PER_BYTE)))
      return false;
    const obstacle =
      modelObstacle(this.settings) ??
      (this.settings.variables === "rows" && "--variables rows needs the whole table at once");
    if (obstacle && this.flags.memory)
      throw new InputError(`the file does not fit in --memory, and cannot be streamed: ${obstacle}`);
    if (obstacle || this.flags.memory) return !obstacle;
    for await (const { table } of file.pieces(pieceSize(this.memory)))
      return table.names.length <= MOST_VARIABLES || file.exceeds(1.5e9);
    return false;
  }

  async fitOnSample(file: OpenFile) {
    const { table, rows } = await sampleRows(file, this.memory, this.settings);
    const fitted = await fitTable(table, this.settings, this.started);
    const note = `The file is too large for ${withCommas(this.memory / 1e6)} MB (--memory), so it was streamed, and the model fitted on ${withCommas(table.rows)} of its ${withCommas(rows)} rows, taken at random.`;
    fitted.report.choices = [note, ...(fitted.report.choices ?? [])];
    return { ...fitted, rows };
  }

  async stream(model: Model, file: OpenFile, settings: Settings, rows?: number): Promise<Report> {
    const pass = (output: string, errors: boolean) =>
      streamThrough(
        model,
        file,
        { ...settings, errors },
        {
          names: { input: this.path, output },
          memory: this.memory,
          rows,
          consume: (chunks) => this.outputs.write(output, chunks),
        },
      );
    const report = await pass(this.output, false);
    if (this.flags.errors) await pass(this.flags.errors, true);
    return report;
  }

  async finish(report: Report, opening?: string, overview?: () => Promise<Overview>): Promise<void> {
    const { report: path, quiet } = this.flags;
    report.seconds = (performance.now() - this.started) / 1000;
    if (path && /\.html?$/i.test(path))
      await this.outputs.write(
        path,
        await (await import("../report/index.ts")).htmlReport(basename(this.path), report, await overview?.()),
      );
    else if (path) await this.outputs.write(path, `${JSON.stringify(report, null, 2)}\n`);
    this.outputs.commit();
    const target = this.output === "-" ? "stdout" : this.output;
    summarise(
      `${target}: ${opening ?? `filled ${withCommas(report.filled)} gaps in ${withCommas(report.rows)} rows`}`,
      report,
      quiet,
    );
  }
}

const outputFor = (path: string, flags: Flags) =>
  flags.output ?? (path === "-" ? "-" : defaultOutputName(path, Number(flags.draws) > 1));

export function imputeCommand(path: string, flags: Flags): Promise<void> {
  const job = new Job(path, outputFor(path, flags), flags);
  const { settings, outputs, output } = job;
  return about(path, async () => {
    const file = await job.open();
    if (await job.mustStream(file)) {
      const { model, report: fitted, rows } = await job.fitOnSample(file);
      const streamed = await job.stream(model, file, Applier.settingsFor(model, settings, false), rows);
      return job.finish({
        ...fitted,
        ...streamed,
        columns: fitted.columns,
        warnings: [...new Set([...fitted.warnings, ...streamed.warnings])],
      });
    }
    if (settings.backend !== "gpu" && (await file.exceeds(WARM_UP_BYTES))) await warmUp(settings);
    const document = await file.whole();
    const write = planOutputs(file, document, { input: path, output, errors: flags.errors }, settings);
    const outcome = await completeTable(document.table, settings, true);
    const chunks = write(outcome);
    await outputs.write(output, chunks.output);
    if (chunks.errors) await outputs.write(flags.errors!, chunks.errors);
    const overview = async () =>
      (await (await import("../report/view.ts")).View.of(outcome.reading, document.format, outcome.filled)).overview();
    return job.finish(outcome.report, undefined, overview);
  });
}

export function fitCommand(path: string, flags: Flags): Promise<void> {
  const job = new Job(path, flags.output!, flags);
  return about(path, async () => {
    const file = await job.open();
    const { model, report } = (await job.mustStream(file))
      ? await job.fitOnSample(file)
      : await fitTable((await file.whole()).table, job.settings);
    await job.outputs.write(job.output, (await import("../run/modelFile.ts")).saveModel(model));
    await job.finish(report, `fitted a model to ${withCommas(report.rows)} rows`);
  });
}

export async function applyCommand(modelPath: string, path: string, flags: Flags): Promise<void> {
  const job = new Job(path, outputFor(path, flags), flags, [modelPath]);
  const { loadModel } = await import("../run/modelFile.ts");
  const model = await about(modelPath, async () =>
    loadModel(new TextDecoder().decode((await readBytes(modelPath)).subarray(0, 5e8))),
  );
  const settings = Applier.settingsFor(model, job.settings);
  return about(path, async () => job.finish(await job.stream(model, await job.open(model), settings)));
}
