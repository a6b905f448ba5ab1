// fit and apply: a model that outlives the table it was learned from.
import { InputError } from "../errors.ts";
import { remembered } from "../maps.ts";
import { range } from "../math/statistics.ts";
import { fillMatrix, type Fitted } from "../methods/index.ts";
import type { Findings } from "../methods/method.ts";
import { flagOf, type MethodName, type Settings } from "../options.ts";
import { Cells } from "../table/cells.ts";
import { type DataColumn, decode, encode, type Encoding } from "../table/encoding.ts";
import type { Role } from "../table/roles.ts";
import { applyBounds, parseBounds, type Scale, standardise } from "../table/scaling.ts";
import { looseName } from "../table/select.ts";
import { hasKnown, summarise } from "../table/summary.ts";
import { listSome, type Table } from "../table/table.ts";
import { assemble } from "./assemble.ts";
import { doubtsAbout } from "./doubts.ts";
import { fitFrame } from "./frame.ts";
import { contextFor } from "./prepare.ts";
import { type Report, Tally } from "./report.ts";
import { estimateFlops, type Session, withSession } from "./session.ts";
import { changesOf, type Outcome, understand, warnOfEmpty } from "./table.ts";

/** Parameters only: it holds no row of the data. */
export interface Model {
  method: MethodName;
  seed: number;
  missing: string[];
  /** For a file, such as a shard, whose own numbers do not tell. */
  decimalComma?: boolean;
  columns: Encoding[];
  scales: Scale[];
  fitted: Fitted;
  findings: Pick<
    Findings,
    "iterations" | "converged" | "expectedError" | "expectedErrorNote" | "baseline" | "detectionLimit"
  >;
}

/** Why these settings cannot go through a model, if they cannot. */
export function modelObstacle(settings: Settings): string | undefined {
  const { method, updater } = settings;
  if (/^(knn|lls|cuckoo|locf)$/.test(method)) return `--method ${method} works from the rows themselves`;
  if (updater && updater !== "linear") return "only the linear --updater can be kept";
  const whole = (["subject", "arm", "groups", "minKnown", "draws", "etaKnown"] as const).find((name) => settings[name]);
  return whole && `${flagOf(whole)} needs the whole table at once`;
}

export async function fitTable(
  table: Table,
  settings: Settings,
  started = performance.now(),
): Promise<{ model: Model; report: Report }> {
  const obstacle = modelObstacle(settings);
  if (obstacle) throw new InputError(`no model can be saved: ${obstacle}`);
  const reading = understand(table, settings);
  const { frame, columns, roles } = reading;
  if (table.rows < 3)
    throw new InputError("no model can be saved from fewer than three rows: it would be a copy of them");
  return withSession(settings, estimateFlops(settings, frame.rows, frame.features.length), async (session) => {
    const fit = await fitFrame(frame, session, {
      names: table.names,
      outOfFit: new Set(table.hints.outOfFit),
      saving: true,
    });
    warnOfEmpty(frame, fit.scales, session);
    doubtsAbout(reading, fit.raw, 1, settings).forEach(session.warn);
    const { iterations, converged, expectedError, expectedErrorNote, baseline, detectionLimit } = fit.findings;
    const model = {
      method: settings.method,
      seed: settings.seed,
      missing: settings.missing ?? [],
      decimalComma: table.decimalComma,
      columns: columns.map(({ name, levels, binary }) => ({ name, levels, binary })),
      scales: fit.scales,
      fitted: fit.model,
      findings: { iterations, converged, expectedError, expectedErrorNote, baseline, detectionLimit },
    };
    return {
      model,
      report: Object.assign(new Tally(), { rows: table.rows }).report(table, roles, fit.findings, session, started),
    };
  });
}

/** A repeated name is matched in order. */
function matchColumns({ columns }: Model, names: string[]): DataColumn[] {
  const taken = new Set<number>();
  const indexBy = (keyOf: (name: string) => string) => {
    const places = new Map<string, number[]>();
    for (let j = names.length - 1; j >= 0; j--) remembered(places, keyOf(names[j]), () => []).push(j);
    return (name: string) => {
      const open = places.get(keyOf(name)) ?? [];
      while (taken.has(open.at(-1)!)) open.pop();
      return open.length > 0 ? (taken.add(open.at(-1)!), open.pop()) : undefined;
    };
  };
  const [exactly, loosely] = [indexBy((name) => name), indexBy(looseName)];
  const found = columns.map(({ name }) => exactly(name)).map((column, i) => column ?? loosely(columns[i].name));
  const absent = columns.filter((_, i) => found[i] === undefined).map(({ name }) => name);
  if (absent.length > 0)
    throw new InputError(
      `the model needs columns that are not here: ${listSome(absent)}. An empty column of that name will do`,
    );
  return columns.map((encoding, i) => ({ ...encoding, column: found[i]! }));
}

const APPLY_OPTIONS = new Set(
  "method seed backend threads missing bounds sheet header decimal errors signal onProgress device profile".split(" "),
);

/** Fills any number of tables, or pieces of one, from a model. */
export class Applier {
  private readonly tally = new Tally();
  private readonly newLevels = new Set<string>();
  private readonly gapsOutside = new Set<string>();
  private last: { table: Table; columns: DataColumn[] } | undefined;
  private readonly notes = new Set<string>();

  constructor(
    private readonly model: Model,
    private readonly session: Session,
  ) {}

  /** Under `auto` a model is applied on the CPU: reading takes longer than filling, and every computer gets the same digits. */
  static settingsFor({ method, seed }: Model, settings: Settings, strict = true): Settings {
    const stray =
      Object.keys(settings).find((name) => !APPLY_OPTIONS.has(name)) ??
      (settings.method !== "auto" && settings.method !== method && "method");
    if (strict && stray) throw new InputError(`${flagOf(stray)} has no effect on a model that is already fitted`);
    return {
      ...settings,
      method,
      seed,
      backend: settings.backend === "gpu" || settings.device ? settings.backend : "cpu",
    };
  }

  async fill(table: Table, rounded: boolean): Promise<Omit<Outcome, "report">> {
    const { model, session } = this;
    const cells = new Cells(table, [...model.missing, ...(session.settings.missing ?? [])]);
    const columns = matchColumns(model, table.names);
    for (const { column, levels } of columns) if (!levels) cells.demandNumbers(column);
    const frame = encode(
      cells,
      columns,
      (name, level) => this.newLevels.size < 1000 && this.newLevels.add(`"${level}" in ${name}`),
    );
    // For its refusal of infinities.
    const { host } = session.backend;
    await summarise(host, frame);
    const scales = applyBounds(model.scales, parseBounds(session.settings, frame, table.names));
    const order = range(table.rows);
    const gaps = await session.backend.scope(async () => {
      const matrix = await standardise(host, frame, scales);
      const { fills, errors } = await fillMatrix(model.fitted, matrix, contextFor(session, scales, false, true));
      return assemble(
        frame,
        scales,
        { matrix, order, fills, errors: session.settings.errors ? errors : undefined },
        rounded,
      );
    });
    const filled = decode(cells, columns, gaps);
    warnOfEmpty(frame, scales, session);
    this.tally.add(
      table.rows,
      filled,
      order.filter((row) => !hasKnown(frame, row)),
    );
    const modelled = new Set(columns.map(({ column }) => column));
    for (const column of table.hints.data ?? range(table.names.length)) {
      if (modelled.has(column) || this.gapsOutside.has(table.names[column]) || table.names[column] === "") continue;
      if (order.some((row) => cells.key(row, column) === undefined)) this.gapsOutside.add(table.names[column]);
    }
    for (const note of table.notes) this.notes.add(note);
    this.last = { table, columns };
    return changesOf(filled, columns);
  }

  report(started: number): Report {
    if (!this.last || this.tally.rows === 0) throw new InputError("there are no data rows");
    const { table, columns } = this.last;
    const roles = table.names.map((): Role => "annotation");
    for (const { column, levels } of columns) roles[column] = levels ? "category" : "number";
    if (this.newLevels.size > 0)
      this.session.warn(
        `Levels that the model has not seen were kept, and count as unknown: ${listSome([...this.newLevels])}.`,
      );
    if (this.gapsOutside.size > 0)
      this.session.warn(`Gaps stay in columns that are not in the model: ${listSome([...this.gapsOutside])}.`);
    return this.tally.report(
      { ...table, notes: [...this.notes].slice(0, 5) },
      roles,
      this.model.findings,
      this.session,
      started,
    );
  }
}

export async function applyToTable(model: Model, table: Table, given: Settings, rounded: boolean): Promise<Outcome> {
  const started = performance.now();
  const settings = Applier.settingsFor(model, given);
  return withSession(settings, estimateFlops(settings, table.rows, model.scales.length) / 10, async (session) => {
    const applier = new Applier(model, session);
    return { ...(await applier.fill(table, rounded)), report: applier.report(started) };
  });
}
