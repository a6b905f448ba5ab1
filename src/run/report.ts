import type { Usage } from "../backends/backend.ts";
import type { TrialReport } from "../design/trial.ts";
import type { Findings } from "../methods/method.ts";
import type { MethodName } from "../options.ts";
import { type Filled, forEachFill } from "../table/frame.ts";
import type { Role } from "../table/roles.ts";
import { listSome, type Table } from "../table/table.ts";
import type { Session } from "./session.ts";

export interface Report extends Findings {
  method: MethodName;
  backend: "gpu" | "cpu";
  adapter: string;
  /** Why the CPU was used, where the choice was left open. */
  backendNote?: string;
  seed: number;
  rows: number;
  /** The columns' names by their role. */
  columns: Record<Role, string[]>;
  filled: number;
  unfilled: number;
  /** Where the unfilled gaps are. */
  unfilledColumns: { name: string; gaps: number }[];
  /** Rows, counted from 1, that had no known value. */
  emptyRows: number[];
  /** A long table's visits, in the order that was used. */
  visits?: string[];
  addedRows?: number;
  /** Known cells that --eta-known moved. */
  denoised?: number;
  /** Features that are seen in one group and never in another. */
  onOff?: { name: string; off: string[] }[];
  /** Features that --min-known left unfilled. */
  tooFewKnown?: string[];
  trial?: TrialReport;
  draws?: number;
  warnings: string[];
  seconds: number;
  usage: Usage;
}

/** Counts fills over one table, or over the pieces of a streamed one. */
export class Tally {
  rows = 0;
  filled = 0;
  readonly emptyRows: number[] = [];
  private readonly left = new Map<number, number>();

  add(rows: number, filled: Filled, emptyRows: number[]): this {
    const { values } = filled;
    let left = 0;
    if (values.includes(NaN)) {
      forEachFill(filled, (i, _, column) => {
        if (!Number.isNaN(values[i])) return;
        left++;
        this.left.set(column, (this.left.get(column) ?? 0) + 1);
      });
    }
    for (const row of emptyRows) this.emptyRows.push(this.rows + row + 1);
    this.filled += values.length - left;
    this.rows += rows;
    return this;
  }

  report(table: Table, roles: Role[], findings: Findings, session: Session, started: number): Report {
    const { backend, settings, backendNote } = session;
    const { emptyRows } = this;
    const unfilledColumns = [...this.left]
      .sort(([a], [b]) => a - b)
      .map(([column, gaps]) => ({ name: table.names[column], gaps }));
    if (emptyRows.length > 0) {
      const fill = findings.detectionLimit ? "low fill" : "mean";
      session.warn(
        `${plural(emptyRows.length, "row has", "rows have")} no known value, and got the model's ${fill}: ${listSome(emptyRows.map(String))}.`,
      );
    }
    const named = (role: Role) => table.names.filter((_, column) => roles[column] === role);
    return {
      method: settings.method,
      backend: backend.kind,
      adapter: backend.adapter,
      backendNote,
      seed: settings.seed,
      rows: this.rows,
      columns: {
        number: named("number"),
        category: named("category"),
        id: named("id"),
        annotation: named("annotation"),
      },
      filled: this.filled,
      unfilled: unfilledColumns.reduce((total, { gaps }) => total + gaps, 0),
      unfilledColumns,
      emptyRows,
      draws: settings.draws,
      ...findings,
      warnings: [...table.notes, ...session.warnings],
      seconds: (performance.now() - started) / 1000,
      usage: backend.usage,
    };
  }
}

export const plural = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;
