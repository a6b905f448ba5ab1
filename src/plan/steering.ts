// What an analyst says of records: groups to fill apart, columns that only inform, and clusters.
import { InputError } from "../errors.ts";
import { range } from "../math/statistics.ts";
import { constantWithin, rowsByLevel } from "../table/long.ts";
import { selectColumn, selectColumns } from "../table/select.ts";
import type { PlanOptions } from "./options.ts";
import { isData, type Plan } from "./plan.ts";
import type { Survey } from "./survey.ts";

export function planSteering(plan: Plan, { names, whole }: Survey, { by, inform = [], cluster }: PlanOptions): void {
  const { columns } = plan;
  for (const j of selectColumns(names, inform, "--inform")) {
    if (!isData(columns[j]))
      throw new InputError(
        `--inform: "${names[j]}" is not data, because ${columns[j].reason}. Add it to --columns or --categorical`,
      );
    columns[j].informs = true;
  }
  if (by) plan.by = selectColumns(names, by, "--by");
  if (cluster === undefined) return;
  plan.cluster = selectColumn(names, cluster, "--cluster");
  const { cells } = whole!;
  const clusters = rowsByLevel(cells, [plan.cluster], range(cells.table.rows), "--cluster");
  if (clusters.every(({ length }) => length === 1))
    throw new InputError(`--cluster: no two rows have the same "${names[plan.cluster]}"`);
  columns.forEach((column, j) => {
    if (isData(column) && constantWithin(cells, j, clusters)) column.ofCluster = true;
  });
}
