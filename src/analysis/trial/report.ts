// What is said of a trial.
import type { Assumption } from "../../plan/options.ts";
import type { Pooled } from "../pool.ts";
import type { Interval, Response } from "./responders.ts";

/** "by patient" is each patient's own assumption, from a column. */
export type Assumed = Assumption | "by patient";

/** Pooled over the draws by Rubin's rules; and from the conditional means, with its own standard error. */
export interface Estimate extends Pick<Pooled, "estimate" | "standardError" | "df" | "p" | "low" | "high" | "fmi"> {
  conditionalMean: number;
  jackknife: Omit<Interval, "estimate"> & { standardError: number };
}

export interface Effect extends Estimate, Partial<Response> {
  assumption: Assumed;
  arm: string;
  /** The shift of this arm's fills after drop-out at which p crosses 0.05; null if none does. */
  tippingDelta: number | null;
}

export interface TrialReport {
  outcome: string;
  reference: string;
  assume: Assumed;
  /** What the model and the analysis adjust for, the baseline first. */
  adjusted: string[];
  /** The arms whose fills after drop-out were shifted, and by how much. */
  deltas: Record<string, number>;
  /** What the effects are. */
  analysis: string;
  /** What was done about fills that the score cannot take, if it has a natural bound. */
  bounds?: string;
  /** What counts as a response. */
  response?: string;
  patients: number;
  /** At the last visit, under every assumption. */
  effects: Effect[];
  /** Under `assume`: each arm's least-squares mean, and its contrast with the reference. */
  visits: { visit: string; arm: string; mean: Estimate; contrast?: Estimate }[];
  /** Under `assume`: p for shifts of an arm's drop-outs, and of the reference's. */
  tippingGrid: { arm: string; delta: number; referenceDelta: number; p: number }[];
}
