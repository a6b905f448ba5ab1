import { choice, number, type ValuesOf } from "../../specs.ts";
import { ridgeOption } from "../blend/gaussian.ts";
import { stopRule } from "../method.ts";

export type Predictor = (inputs: number[]) => number;
/** Learns one variable from the others, all standardised. */
export type Regressor = (inputs: number[][], targets: number[]) => Predictor | Promise<Predictor>;

export const options = {
  ...stopRule,
  ...ridgeOption,
  etaMissing: number(0, 1, "how far a fill moves toward its prediction (default: 1)"),
  etaKnown: number(0, 1, "the same for known cells, which above 0 are denoised, so changed (default: 0)"),
  updater: { ...choice(["linear", "stump"], "the regressor (default: linear)"), raw: "function" },
};

export type EmmaOptions = ValuesOf<Omit<typeof options, "updater">> & { updater?: "linear" | "stump" | Regressor };

/** The paper's. */
export const EMMA_ITERATIONS = 10;
