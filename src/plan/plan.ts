// What a table is taken to be: a plain value, made once from the table and the options, and then carried out.
import type { Natural } from "../table/frame.ts";
import type { VisitLayout } from "../table/long.ts";
import type { Relation } from "../table/relations.ts";
import type { LongLayout } from "../table/spread.ts";
import type { Typed } from "../table/types.ts";

export type Kind = "matrix" | "records";
export type Role = "number" | "category" | "id" | "annotation";

/** Rows in which `column` holds one of `levels`, as `Cells.key` spells them; "" is a blank. */
export interface RowsWhere {
  column: string;
  levels: string[];
}

export interface PlannedColumn extends Typed {
  name: string;
  role: Role;
  /** Why it has that role, unless it is simply data. */
  reason?: string;
  /** A category's levels, the commonest first. */
  levels?: string[];
  /** It is modelled as log(value + shift). */
  shift?: number;
  natural?: Natural;
  /** Its lowest known value, where that serves as its limit. */
  lowest?: number;
  /** The limit that its gaps lie below: a number, or the column that gives one for each row. */
  limit?: number | string;
  /** Where a blank means "not applicable". */
  inapplicable?: RowsWhere[];
  /** It informs the fills of others, and keeps its own gaps. */
  informs?: boolean;
  /** It holds one value in each cluster. */
  ofCluster?: boolean;
}

/**
 * Why values are missing: for no reason that the known values do not show; because they are low, on one curve for
 * all features; below each feature's own limit; or below a limit that the file states.
 */
export type GapMeaning = "random" | "detection limit" | "own limits" | "stated limits";

export interface TrialLayout {
  arm: number;
  /** One column of a long table, or a wide one's visits in order. */
  outcome: number[];
  /** A column, or with `visit` the outcome at that one. */
  baseline?: { column: number; visit?: number };
  /** The outcome is a change from the baseline. */
  isChange: boolean;
  /** The first visit after randomisation. */
  firstVisit: number;
  covariates: { column: number; isFactor: boolean }[];
  /** The column of each patient's assumption, and ADaM's for how a record was derived. */
  strategy?: number;
  marks?: number;
}

export interface Plan {
  kind: Kind;
  /** The program whose export this is. */
  tool?: string;
  /** Where a matrix has its samples. A long one is spread with them in columns. */
  samples?: "rows" | "columns";
  /** One for each of the table's. */
  columns: PlannedColumn[];
  /** The rows under the header that describe the columns, by their first cells. They pass through. */
  labelRows: string[];
  /** Columns that mark decoys and contaminants, whose rows are filled but not fitted. */
  flags?: number[];
  long?: LongLayout;
  /** Records with a row for each visit. */
  visits?: VisitLayout;
  /** The columns that name the groups of records which are filled apart, and the one that names their clusters. */
  by?: number[];
  cluster?: number;
  derived?: Relation[];
  trial?: TrialLayout;
  scale: "linear" | "log" | "by column";
  gaps: {
    /** Besides the usual ones. */
    spellings: string[];
    /** Whether 0 is a gap. A model of format 1 leaves that to each file. */
    zeros?: boolean;
    meaning: GapMeaning;
  };
  /** Each completes "because". */
  reasons: { kind: string; scale: string; zeros?: string; gaps: string };
  /** What the table's owner should check. */
  doubts: string[];
}

export const isData = ({ role }: { role: Role }): boolean => role === "number" || role === "category";
