// Repeats the two papers' experiments.
import { InputError } from "../errors.ts";
import { measure } from "../evaluate/measures.ts";
import { distance, mean, range } from "../math/statistics.ts";
import type { MethodName } from "../methods/registry.ts";
import { type Options, settle } from "../options.ts";
import { Random } from "../random.ts";
import { completeTable, understand } from "../run/table.ts";
import { Cells } from "../table/cells.ts";
import { valueAt } from "../table/frame.ts";
import { fromData } from "../table/inputs.ts";
import { selectColumns } from "../table/select.ts";
import type { Table } from "../table/table.ts";
import { deleteTrailing } from "./dropout.ts";

async function complete(values: Float64Array, columns: number, options: Options): Promise<Float64Array> {
  const input = fromData({ rows: values.length / columns, columns, values });
  return input.rebuild((await completeTable(input.table, settle(options))).changes) as Float64Array;
}

export const EMMA_RATES = [0.01, 0.05, 0.1, 0.2, 0.25, 0.5];
/** Table 2 of the EMMA paper at 10 iterations, by the start of a file's name. */
const EMMA_PAPER: Record<string, number[]> = {
  diauxic: [0.0559, 0.12307, 0.17679, 0.25288, 0.28897, 0.45119],
  alpha: [0.0475, 0.11553, 0.18666, 0.29532, 0.33986, 0.51684],
  elu: [0.05528, 0.11941, 0.17756, 0.27294, 0.31711, 0.47882],
  cdc15: [0.0637, 0.15689, 0.21767, 0.30644, 0.3478, 0.55042],
};

/** `allCells` is the paper's measure; `gapsOnly` is the same ratio over the hidden cells alone. */
export async function repeatEmmaPaper(name: string, table: Table, repeats: number, options: Options) {
  const { frame } = await understand(table, settle());
  const columns = frame.features.length;
  const rows = range(frame.rows)
    .map((row) => range(columns).map((j) => valueAt(frame, row, j)))
    .filter((row) => !row.some(Number.isNaN));
  if (rows.length < 100)
    throw new InputError(`the experiment needs at least 100 complete rows, and there are ${rows.length}`);
  const truth = Float64Array.from(rows.flat());
  const methods: MethodName[] = options.method ? [options.method] : ["emma", "auto", "em", "svd", "knn", "lls", "mean"];
  const results = [];
  for (const [step, rate] of EMMA_RATES.entries()) {
    options.onProgress?.({ phase: name, done: step, total: EMMA_RATES.length });
    const masks = range(repeats).map((repeat) => {
      const random = new Random(repeat, `mask ${rate}`);
      const masked = truth.slice();
      // Each column's rows are drawn with replacement: only then do the paper's figures come out.
      for (let j = 0; j < columns; j++)
        for (let n = 0; n < rate * rows.length; n++) masked[random.below(rows.length) * columns + j] = NaN;
      return masked;
    });
    for (const method of methods) {
      const errors = [];
      for (const masked of masks) {
        const filled = await complete(masked, columns, {
          ...options,
          onProgress: undefined,
          method,
          ...(method === "emma" ? { tolerance: 0 } : {}),
        });
        const hidden = (values: Float64Array) => values.filter((_, i) => Number.isNaN(masked[i]));
        errors.push([
          distance(filled, truth) / distance(truth, 0),
          distance(hidden(filled), hidden(truth)) / distance(hidden(truth), 0),
        ]);
      }
      results.push({
        method,
        rate,
        allCells: mean(errors.map(([all]) => all)),
        gapsOnly: mean(errors.map(([, gaps]) => gaps)),
      });
    }
  }
  return {
    name,
    paper: Object.entries(EMMA_PAPER).find(([start]) => name.toLowerCase().startsWith(start))?.[1],
    results,
  };
}

export const CUCKOO_COLUMNS = ["sex", "week", "site", "id", "age", "twstrs", "treat"];
/** How many of the row shares, from 50% down, the paper's Table 2 has for 1% to 20% of cells. */
const CUCKOO_GRID = [10, 9, 9, 8, 8, 7, 7, 6, 6, 5, 5, 4, 4, 3, 3, 3, 3, 3, 3, 3];

/** Every `every`-th cell of the grid. */
export async function repeatCuckooPaper(table: Table, repeats: number, every: number, options: Options) {
  const cells = new Cells(table);
  const byColumn = selectColumns(table.names, CUCKOO_COLUMNS, "cdystonia.csv").map((column) => {
    if (!table.wordRows[column]) return range(table.rows).map((row) => cells.number(row, column));
    // Doses are numbered in their order: placebo, 5000U, 10000U.
    const { levels, codes } = cells.levels(column);
    const ordered = levels.toSorted((a, b) => (parseInt(a) || 0) - (parseInt(b) || 0));
    return Array.from(codes, (code) => ordered.indexOf(levels[code]));
  });
  const columns = byColumn.length;
  const truth = new Float64Array(table.rows * columns).map((_, i) => byColumn[i % columns][Math.floor(i / columns)]);
  const grid = CUCKOO_GRID.flatMap((count, i) =>
    range(count).map((k) => ({ cellPercent: i + 1, rowPercent: 55 - 5 * (count - k) })),
  ).filter((_, i) => i % every === 0);
  const methods = ["cuckoo", "mean", "em"] as const;
  const squares = methods.map(() => range(columns).map(() => [0, 0]));
  const results = [];
  for (const { cellPercent, rowPercent } of grid) {
    options.onProgress?.({
      phase: `${cellPercent}% of cells, ${rowPercent}% of rows`,
      done: results.length,
      total: grid.length,
    });
    const agreement = methods.map(() => 0);
    for (let repeat = 0; repeat < repeats; repeat++) {
      const masked = deleteTrailing(
        truth,
        columns,
        cellPercent / 100,
        rowPercent / 100,
        new Random(repeat, `${cellPercent} ${rowPercent}`),
      );
      const hidden = range(masked.length).filter((i) => Number.isNaN(masked[i]));
      for (const [m, method] of methods.entries()) {
        const filled = await complete(
          masked,
          columns,
          method === "cuckoo" ? { ...options, method, seed: repeat, onProgress: undefined } : { method },
        );
        agreement[m] +=
          (100 *
            measure(
              hidden.map((i) => truth[i]),
              hidden.map((i) => filled[i]),
            ).agreement) /
          repeats;
        for (const i of hidden) {
          squares[m][i % columns][0] += (filled[i] - truth[i]) ** 2;
          squares[m][i % columns][1]++;
        }
      }
    }
    results.push({ cellPercent, rowPercent, agreement });
  }
  return { methods, results, rmse: squares.map((own) => own.map(([total, count]) => Math.sqrt(total / count))) };
}
