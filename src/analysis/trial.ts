// A trial's outcome, filled under an assumption about drop-out, with the sensitivity analysis that goes with it.
import { InputError } from "../errors.ts";
import { clamp, deviation, mean, range } from "../math/statistics.ts";
import { roundFill } from "../math/rounding.ts";
import { type Assumption, assumptions, type PlanOptions } from "../plan/options.ts";
import { Random } from "../random.ts";
import type { Study } from "../study/study.ts";
import { levelKey } from "../table/cells.ts";
import { type Filled, forEachFill, valueAt } from "../table/frame.ts";
import { selectColumn, selectColumns } from "../table/select.ts";
import { parseNumber } from "../table/table.ts";
import { listSome } from "../wording.ts";
import { type Effect, type Ends, treatmentEffect } from "./effects.ts";
import { bridge, continueScores, drawRepeated, fitRepeated, type Patient, type Repeated } from "./repeated.ts";

export interface TrialReport {
  outcome: string;
  reference: string;
  assume: Assumption;
  /** What the effects are. */
  analysis: string;
  patients: number;
  effects: (Effect & { assumption: Assumption; arm: string })[];
}

type Settings = PlanOptions & { seed: number; draws?: number };

interface Session {
  warn(message: string): void;
  pause(phase: string, done: number, total: number): Promise<void>;
}

/** Draws behind the report's effects, unless --draws sets them. */
const REPORT_DRAWS = 500;

/** The frame's features that are the outcome at each visit. */
function findOutcome({ cells, frame, long }: Study, { outcome }: Settings): { name: string; visits: number[] } {
  const { names } = cells.table;
  const asked = outcome && selectColumns(names, outcome, "--outcome");
  const numeric = (feature: number) => feature >= 0 && !frame.features[feature].indicator;
  if (!long) {
    const visits = asked!.map((column) => frame.features.findIndex((feature) => feature.column === column));
    if (visits.length < 2 || !visits.every(numeric))
      throw new InputError("--outcome needs two or more numeric data columns, the baseline first");
    return { name: names[asked!.at(-1)!], visits };
  }
  const columnOf = (at: number[]) => frame.features[at[0]].column;
  const varies = (at: number[]) =>
    at.some(
      (feature) =>
        new Set(
          range(frame.rows)
            .map((row) => valueAt(frame, row, feature))
            .filter(Number.isFinite),
        ).size > 1,
    );
  const series = long.featuresAt.filter((at) => at[0] !== at[1] && at.length > 1 && numeric(at[0]) && varies(at));
  const found = series.filter((at) => asked?.includes(columnOf(at)) ?? true);
  if (found.length === 1) return { name: names[columnOf(found[0])], visits: found[0] };
  if (series.length === 0)
    throw new InputError("--arm needs a numeric outcome that changes from visit to visit, and there is none");
  throw new InputError(
    `--outcome must name one of the numeric columns that change over visits: ${listSome(series.map((at) => names[columnOf(at)]))}`,
  );
}

function findArms({ cells, frame, long }: Study, settings: Settings) {
  const { table } = cells;
  const column = selectColumn(table.names, settings.arm!, "--arm");
  const { levels, codes } = cells.levels(column);
  const arms = range(frame.rows).map((subject) => {
    const rows = long ? Array.from(long.grid[subject]).filter((row) => row >= 0) : [subject];
    const own = [...new Set(rows.map((row) => codes[row]))].filter((code) => code >= 0);
    if (own.length !== 1)
      throw new InputError(
        `${table.place(rows[0], column)}: this patient has ${own.length ? "more than one arm" : "no arm"}`,
      );
    return own[0];
  });
  const armNamed = (name: string, flag: string) => {
    const arm = levels.findIndex((level) => levelKey(level) === levelKey(name));
    if (arm < 0) throw new InputError(`${flag}: "${name}" is not an arm; the arms are ${listSome(levels)}`);
    return arm;
  };
  if (levels.length < 2) throw new InputError(`--arm: column "${table.names[column]}" has only one arm`);
  if (settings.reference === undefined) throw new InputError(`--arm needs --reference, one of ${listSome(levels)}`);
  const reference = armNamed(settings.reference, "--reference");
  const deltas = levels.map(() => 0);
  for (const item of settings.delta ?? []) {
    const [, name, amount] = /^(?:(.+)=)?(.*)$/s.exec(item)!;
    if (Number.isNaN(parseNumber(amount))) throw new InputError(`--delta takes X or ARM=X, not "${item}"`);
    for (const arm of name ? [armNamed(name, "--delta")] : range(levels.length).filter((each) => each !== reference))
      deltas[arm] = parseNumber(amount);
  }
  return { levels, arms, reference, deltas };
}

export function prepareTrial(study: Study, settings: Settings) {
  const { frame, long, plan } = study;
  const { name, visits } = findOutcome(study, settings);
  const { levels, arms, reference, deltas } = findArms(study, settings);
  const raw = arms.map((_, subject) => Float64Array.from(visits, (feature) => valueAt(frame, subject, feature)));
  const known = raw.flatMap((scores) => Array.from(scores).filter(Number.isFinite));
  const [centre, spread] = [mean(known), deviation(known) || 1];
  const patients: Patient[] = raw.map((scores, i) => ({
    arm: arms[i],
    scores: scores.map((score) => (score - centre) / spread),
    last: scores.findLastIndex(Number.isFinite),
  }));
  visits.forEach((feature, t) => {
    const seen = patients.filter(({ scores }) => Number.isFinite(scores[t]));
    const absent = levels.find((_, arm) => !seen.some((patient) => patient.arm === arm));
    const what = `the repeated-measures model cannot be fitted: "${frame.features[feature].name}"`;
    if (absent !== undefined) throw new InputError(`${what} is never known in arm ${absent}`);
    if (seen.length < levels.length + t + 2) throw new InputError(`${what} is known for only ${seen.length} patients`);
  });
  const assume = settings.assume ?? "mar";
  const limits = frame.features.map(({ column }): [number, number] => [
    plan.columns[column].low ?? -Infinity,
    plan.columns[column].high ?? Infinity,
  ]);
  const final = visits.length - 1;
  const taken = range(patients.length).filter((i) => !long?.closed[i][final] || patients[i].last === final);
  const analysed = {
    arms: taken.map((i) => arms[i]),
    dropped: taken.map((i) => patients[i].last < final),
    reference,
    armCount: levels.length,
  };
  const endsOf = (table: Float64Array[]): Ends => [taken.map((i) => table[i][0]), taken.map((i) => table[i][final])];

  /** One completed table for each assumption; they share their noise, so that they differ only by assumption. */
  const completeAll = (model: Repeated, random?: Random) => {
    const rows = patients.map((patient, i) => {
      const { scores } = bridge(patient, model, random);
      if (!raw[i].some(Number.isNaN)) return assumptions.map(() => raw[i]);
      const noise = random && visits.map(() => random.normal());
      return assumptions.map((assumption) =>
        continueScores(patient, scores, model, reference, assumption, noise).map((z, t) => {
          const shift = t > patient.last ? deltas[patient.arm] : 0;
          return Number.isNaN(raw[i][t]) ? clamp(centre + spread * z + shift, ...limits[visits[t]]) : raw[i][t];
        }),
      );
    });
    return assumptions.map((_, a) => rows.map((row) => row[a]));
  };

  async function adjust(filled: Filled, session: Session, rounded: boolean) {
    const { model, iterations, converged } = fitRepeated(patients, levels.length);
    const chosen = assumptions.indexOf(assume);
    const means = completeAll(model);
    const random = new Random(settings.seed, "trial");
    const count = settings.draws && settings.draws > 1 ? settings.draws : REPORT_DRAWS;
    const cellsOf: [index: number, subject: number, t: number][] = [];
    forEachFill(
      filled,
      (index, subject, feature) => visits.includes(feature) && cellsOf.push([index, subject, visits.indexOf(feature)]),
    );
    const tidy = (value: number) => (rounded ? roundFill(value, spread) : value);
    const squares = cellsOf.map(() => 0);
    const ends = assumptions.map((): Ends[] => []);
    for (let draw = 0, drawn = model; draw < count; draw++) {
      if (draw % 16 === 0) await session.pause("drawing drop-outs", draw, count);
      const tables = completeAll((drawn = drawRepeated(patients, drawn, random)), random);
      tables.forEach((table, a) => ends[a].push(endsOf(table)));
      cellsOf.forEach(([index, subject, t], i) => {
        if (filled.draws?.[draw]) filled.draws[draw][index] = tidy(tables[chosen][subject][t]);
        squares[i] += (tables[chosen][subject][t] - means[chosen][subject][t]) ** 2 / count;
      });
    }
    cellsOf.forEach(([index, subject, t], i) => {
      filled.values[index] = tidy(means[chosen][subject][t]);
      if (filled.errors) filled.errors[index] = tidy(Math.sqrt(squares[i]));
    });
    if (taken.length < patients.length)
      session.warn(
        `${patients.length - taken.length} patients whose last visit must stay empty are left out of the treatment effect.`,
      );
    const treated = range(levels.length).filter((arm) => arm !== reference);
    const effects = assumptions.flatMap((assumption, a) =>
      treated.map((arm) => ({
        assumption,
        arm: levels[arm],
        ...treatmentEffect(analysed, arm, endsOf(means[a]), ends[a], { delta: deltas[arm], deviation: spread }),
      })),
    );
    const analysis = `ANCOVA of ${frame.features[visits[final]].name} on arm and baseline, pooled over ${count} draws by Rubin's rules`;
    const trial: TrialReport = {
      outcome: name,
      reference: levels[reference],
      assume,
      analysis,
      patients: taken.length,
      effects,
    };
    const unjudged = {
      expectedError: null,
      expectedErrorNote: "what happens after drop-out is assumed, and cannot be checked on known cells",
      baseline: undefined,
      holdOut: undefined,
    };
    return { trial, iterations, converged, ...unjudged };
  }

  const others = range(frame.features.length).filter((feature) => !visits.includes(feature));
  const coversAllGaps = others.every((feature) =>
    range(frame.rows).every((row) => !Number.isNaN(valueAt(frame, row, feature))),
  );
  return { coversAllGaps, adjust };
}
