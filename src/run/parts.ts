// Records that are filled group by group, or whose clusters share some of their values.
import { dot, range, sum } from "../math/statistics.ts";
import { type Study, tableRowOf } from "../study/study.ts";
import { denseFrame, type Filled, forEachFill, type Frame, valueAt } from "../table/frame.ts";
import { rowsByLevel } from "../table/long.ts";
import { labelOf } from "../table/spread.ts";
import { listSome } from "../wording.ts";
import { type Completion, completeFrame, type Purpose } from "./frame.ts";
import type { Session } from "./session.ts";

/** The frame's rows, by what they have in the table's `columns`. */
const framesRowsBy = (study: Study, columns: number[], flag: string) =>
  rowsByLevel(
    study.cells,
    columns,
    range(study.frame.rows).map((row) => tableRowOf(study, row)),
    flag,
  );

/** A copy of some rows, in which a cluster's own features have its known value throughout. */
function partOf({ frame, plan }: Study, rows: number[], clusters: number[][], clusterOf?: Int32Array): Frame {
  const { features, ceilings } = frame;
  const part = denseFrame(rows.length, features, (row, j) => frame.place(rows[row], j));
  features.forEach(({ column }, j) => {
    const shared = plan.columns[column].ofCluster
      ? clusters.map((own) => own.map((row) => valueAt(frame, row, j)).find(Number.isFinite) ?? NaN)
      : undefined;
    rows.forEach(
      (row, i) => (part.values[i * part.pitch + j] = shared ? shared[clusterOf![row]] : valueAt(frame, row, j)),
    );
  });
  return {
    ...part,
    clusters: clusterOf && Int32Array.from(rows, (row) => clusterOf[row]),
    ceilings: ceilings && { ...ceilings, at: (row, j) => ceilings.at(rows[row], j) },
  };
}

/** Every gap of the frame, with no values yet, and where each cell is among them. */
function blankFills(frame: Frame, { errors, draws }: Session["settings"]) {
  const width = frame.features.length;
  const [starts, columns] = [new Uint32Array(frame.rows + 1), [] as number[]];
  for (let row = 0; row < frame.rows; starts[++row] = columns.length)
    for (let j = 0; j < width; j++) if (Number.isNaN(valueAt(frame, row, j))) columns.push(j);
  const blank = () => new Float64Array(columns.length);
  const filled: Filled = {
    starts,
    columns: Uint32Array.from(columns),
    values: blank(),
    errors: errors ? blank() : undefined,
    draws: draws ? range(draws).map(blank) : undefined,
  };
  return { filled, indexOf: (row: number, j: number) => filled.columns.indexOf(j, starts[row]) };
}

const layersOf = ({ values, errors, draws = [] }: Filled) => [values, ...draws, ...(errors ? [errors] : [])];

export async function completeInParts(study: Study, session: Session, purpose: Purpose): Promise<Completion> {
  const { frame, plan } = study;
  const groups = plan.by ? framesRowsBy(study, plan.by, "--by") : [range(frame.rows)];
  const clusters = plan.cluster === undefined ? [] : framesRowsBy(study, [plan.cluster], "--cluster");
  const clusterOf = clusters.length > 0 ? new Int32Array(frame.rows) : undefined;
  clusters.forEach((rows, cluster) => rows.forEach((row) => (clusterOf![row] = cluster)));
  const { filled, indexOf } = blankFills(frame, session.settings);
  const layers = layersOf(filled);
  const done: Completion[] = [];
  for (const rows of groups) {
    const part = partOf(study, rows, clusters, clusterOf);
    // With one seed, groups of a size would all get the same noise.
    const settings = { ...session.settings, seed: (session.settings.seed + done.length) >>> 0 };
    const own = await session.backend.scope(() =>
      completeFrame(part, { ...session, settings }, { ...purpose, rowName: (row) => purpose.rowName(rows[row]) }),
    );
    rows.forEach((row, i) => {
      for (let index = filled.starts[row]; index < filled.starts[row + 1]; index++)
        for (const layer of layers)
          layer[index] = layer === filled.errors ? 0 : valueAt(part, i, filled.columns[index]);
    });
    const theirs = layersOf(own.filled);
    forEachFill(own.filled, (from, i, j) =>
      layers.forEach((layer, k) => (layer[indexOf(rows[i], j)] = theirs[k][from])),
    );
    const empty = new Set<string>();
    forEachFill(own.filled, (from, _, j) => Number.isNaN(own.filled.values[from]) && empty.add(frame.features[j].name));
    if (plan.by && empty.size > 0)
      session.warn(
        `Group ${labelOf(study.cells, tableRowOf(study, rows[0]), plan.by)} has no known value of ${listSome([...empty])}, so --by leaves its gaps there.`,
      );
    done.push(own);
  }
  // A cluster that lacks a value of its own altogether gets one fill for all of its rows.
  forEachFill(filled, (index, row, j) => {
    const first = plan.columns[frame.features[j].column].ofCluster ? clusters[clusterOf![row]][0] : row;
    if (first !== row && Number.isNaN(valueAt(frame, first, j)))
      for (const layer of layers) layer[index] = layer[indexOf(first, j)];
  });
  return { ...joinFindings(done), filled };
}

/** The group with the most gaps speaks for the model, and all for the error. */
function joinFindings(done: Completion[]): Omit<Completion, "filled"> {
  const gapsOf = ({ filled }: Completion) => filled.values.length;
  const [{ model, findings }] = done.toSorted((a, b) => gapsOf(b) - gapsOf(a));
  const judged = done.filter((each) => each.findings.baseline && each.findings.expectedError);
  const gaps = judged.map(gapsOf);
  const pooled = (errorOf: (each: Completion) => number) =>
    Math.sqrt(
      dot(
        gaps,
        judged.map((each) => errorOf(each) ** 2),
      ) / sum(gaps),
    );
  if (done.length === 1 || !judged.some((each) => each.findings === findings)) return { model, findings };
  const baseline = { name: "each group's column means", error: pooled((each) => each.findings.baseline!.error) };
  const converged = done.every((each) => each.findings.converged);
  return {
    model,
    findings: { ...findings, converged, baseline, expectedError: pooled((each) => each.findings.expectedError!) },
  };
}
