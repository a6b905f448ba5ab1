// Hides known cells and ranks the methods by how well they bring them back.
import { InputError } from "../errors.ts";
import { mean, range, skewness, thin } from "../math/statistics.ts";
import { type MethodName, type Options, settle, settleOne, type Spec } from "../options.ts";
import { Random } from "../random.ts";
import { completeFrame } from "../run/frame.ts";
import { estimateFlops, withHost, withSession } from "../run/session.ts";
import { understand } from "../run/table.ts";
import { forEachFill, type Frame } from "../table/frame.ts";
import { inOneUnit } from "../table/scaling.ts";
import { summarise, type Summary } from "../table/summary.ts";
import type { Table } from "../table/table.ts";
import { type Candidates, type MaskName, maskNames, masks } from "./masks.ts";
import { measure, type Measures } from "./measures.ts";

export interface EvaluateOptions extends Options {
  methods?: string | MethodName[];
  masks?: string | MaskName[];
  rates?: string | number | number[];
  repeats?: number;
}

export interface Score extends Measures {
  mask: MaskName;
  rate: number;
  method: MethodName;
  /** Means over the repeats, as the measures are. */
  seconds: number;
  hidden: number;
}

export interface Evaluation {
  /** "deviations" where columns have different units, and errors are pooled in each column's deviations. */
  unit: "table" | "deviations";
  repeats: number;
  /** By mask and rate, the best method first. */
  results: Score[];
  warnings: string[];
}

const settleList = (name: string, spec: Spec, value: unknown) =>
  (settleOne(name, { kind: "list", help: "" }, value) as string[]).map((item) => settleOne(name, spec, item));

function candidatesIn(frame: Frame, summaries: Summary[], isLong: boolean) {
  const { values, pitch, offsets, features, rows } = frame;
  const numeric = range(features.length).filter(
    (j) => !features[j].indicator && summaries[j].most > summaries[j].least,
  );
  const visits = isLong
    ? numeric.filter((j) => features[j].previous !== -1 || features.some(({ previous }) => previous === j))
    : numeric;
  const oneUnit = isLong
    ? new Set(visits.map((j) => features[j].column)).size === 1
    : frame.isMatrix && inOneUnit(summaries);
  const featureAt = new Map(numeric.map((j) => [offsets[j], summaries[j]]));
  const known = (row: number, list: number[]) =>
    list.map((j) => row * pitch + offsets[j]).filter((cell) => !Number.isNaN(values[cell]));
  const inUnit = (cell: number, value: number) => {
    const { mean: centre, deviation } = featureAt.get(cell % pitch)!;
    return oneUnit ? value : (value - centre) / deviation;
  };
  const cells = range(rows).flatMap((row) => known(row, visits));
  const sample = thin(cells.length, 5000).map((i) => inUnit(cells[i], values[cells[i]]));
  const logged = oneUnit && visits.every((j) => summaries[j].least > 0) && skewness(sample) > 1.5;
  const lists = isLong
    ? [...new Set(visits.map((j) => features[j].column))].map((column) =>
        visits.filter((j) => features[j].column === column),
      )
    : [visits];
  const candidates: Candidates = {
    cells,
    series: () => range(rows).flatMap((row) => lists.map((list) => known(row, list))),
    comparable: (cell) => (logged ? Math.log(values[cell]) : inUnit(cell, values[cell])),
  };
  return { candidates, oneUnit, inUnit };
}

export async function evaluateTable(
  table: Table,
  { methods, masks: asked = "random", rates = 0.1, repeats = 3, ...options }: EvaluateOptions,
): Promise<Evaluation> {
  const base = settle(options);
  const { frame, long } = understand(table, base);
  const usual = [
    "auto",
    "mixture",
    "em",
    "emma",
    "svd",
    ...(frame.rows <= 20_000 ? ["knn", "lls"] : []),
    "mean",
    ...(long ? ["locf"] : []),
  ];
  const names = (settleOne("methods", { kind: "list", help: "" }, methods ?? options.method ?? usual) as string[]).map(
    (method) => settle({ method } as Options).method,
  );
  const maskList = settleList("masks", { kind: "choice", choices: maskNames, help: "" }, asked) as MaskName[];
  const rateList = settleList("rates", { kind: "number", least: 1e-4, most: 0.95, help: "" }, rates) as number[];
  const times = settleOne("repeats", { kind: "integer", least: 1, most: 1000, help: "" }, repeats) as number;
  const summaries = await withHost((host) => summarise(host, frame), base.threads);
  const { candidates, oneUnit, inUnit } = candidatesIn(frame, summaries, Boolean(long));
  const warnings = new Set<string>();
  const results: Score[] = [];
  let done = 0;
  const total = maskList.length * rateList.length * times * names.length;

  const score = async (method: MethodName, hidden: number[]) => {
    const values = frame.values.slice();
    for (const cell of hidden) values[cell] = NaN;
    const settings = { ...base, method, onProgress: undefined, draws: undefined };
    const start = performance.now();
    const { filled } = await withSession(
      settings,
      estimateFlops(settings, frame.rows, frame.features.length),
      (session) => completeFrame({ ...frame, values }, session, { names: table.names }),
    );
    const seconds = (performance.now() - start) / 1000;
    const [truth, fills] = [[], []] as number[][];
    forEachFill(filled, (index, row, feature) => {
      const cell = row * frame.pitch + frame.offsets[feature];
      if (Number.isNaN(frame.values[cell] + filled.values[index])) return;
      truth.push(inUnit(cell, frame.values[cell]));
      fills.push(inUnit(cell, filled.values[index]));
    });
    return { ...measure(truth, fills), seconds, hidden: truth.length };
  };

  for (const [mask, rate] of maskList.flatMap((name) => rateList.map((share) => [name, share] as const))) {
    const runs = new Map(names.map((method) => [method, [] as Awaited<ReturnType<typeof score>>[]]));
    for (let repeat = 0; repeat < times; repeat++) {
      const hidden = masks[mask](candidates, rate, new Random(base.seed, `${mask} ${rate} ${repeat}`));
      if (hidden.length < 3)
        throw new InputError(`a ${mask} mask at rate ${rate} hides only ${hidden.length} cells: too few to judge by`);
      for (const [method, own] of runs) {
        base.onProgress?.({ phase: `evaluating ${method}`, done: done++, total });
        try {
          own.push(await score(method, hidden));
        } catch (error) {
          if (!(error instanceof InputError) || names.length === 1) throw error;
          warnings.add(`${method} was left out: ${error.message}`);
          runs.delete(method);
        }
      }
    }
    const averaged = [...runs].map(([method, own]): Score => {
      const of = (key: keyof (typeof own)[number]) => mean(own.map((run) => run[key]));
      return {
        mask,
        rate,
        method,
        nrmse: of("nrmse"),
        bias: of("bias"),
        agreement: of("agreement"),
        seconds: of("seconds"),
        hidden: of("hidden"),
      };
    });
    results.push(...averaged.sort((a, b) => a.nrmse - b.nrmse));
  }
  return { unit: oneUnit ? "table" : "deviations", repeats: times, results, warnings: [...warnings] };
}
