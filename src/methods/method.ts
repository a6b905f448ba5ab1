import type { Backend } from "../backends/backend.ts";
import { InputError } from "../errors.ts";
import type { Matrix } from "../matrix.ts";
import type { Settings } from "../options.ts";

/** value = centre + scale * standardised value, for each variable. */
export interface Scaling {
  centres: Float64Array;
  scales: Float64Array;
}

export interface Context {
  backend: Backend;
  settings: Settings;
  scaling: Scaling;
  /** Every variable is measured in the same unit. */
  oneUnit: boolean;
  /** The values may be intensities, whose gaps can come from a detection limit. */
  intensities: boolean;
  /** The model will be saved and meet other rows. */
  saving: boolean;
  /** A standardised value in the table's own unit. */
  restore(value: number, row: number, variable: number): number;
  progress(phase: string, done: number, total: number): void;
  /** Progress, in long work on the host: it also lets a request to stop get through. */
  pause(phase: string, done: number, total: number): Promise<void>;
  warn(message: string): void;
}

export interface Prediction {
  fills: Float32Array;
  /** Standard errors, when they were asked for. */
  errors?: Float32Array;
}

/** What a method adds to the report. */
export interface Findings {
  iterations: number;
  converged: boolean;
  /** What was chosen and why, in sentences. */
  choices?: string[];
  /** The root mean square move of the fills in each iteration, in column deviations. */
  convergence?: number[];
  ridge?: number;
  weights?: Record<string, number>;
  detectionLimit?: boolean;
  /** The NRMSE to expect on the gaps; null where it is withheld, for the reason in `expectedErrorNote`. */
  expectedError?: number | null;
  expectedErrorNote?: string;
  /** The same for row or column means, whichever is better. */
  baseline?: { name: string; error: number };
  /** A sample of the hidden cells, with their predictions. */
  holdOut?: { truth: number[]; predicted: number[] };
  fitness?: number;
  fitnessByGeneration?: number[];
  evaluations?: number;
  population?: number;
}

export interface Fit<M> {
  model: M;
  findings: Findings;
  /** The prediction for the matrix that was fitted, where fitting has already made it. */
  prediction?: Prediction;
}

export interface Method<M> {
  fit(matrix: Matrix, context: Context): Promise<Fit<M>>;
  fill(model: M, matrix: Matrix, context: Context): Promise<Prediction>;
  /** Completed sets of fills for `matrix`, with the uncertainty of the model that was fitted to `fitted` drawn in. */
  draw?(model: M, fitted: Matrix, matrix: Matrix, count: number, context: Context): Promise<Float32Array[]>;
}

export const MOST_VARIABLES = 4096;

export function limitVariables({ variables }: Matrix, method: string): void {
  if (variables <= MOST_VARIABLES) return;
  throw new InputError(
    `${method} takes at most ${MOST_VARIABLES} variables and here are ${variables}: use --method svd or auto`,
  );
}

/** Repeats `step`, which returns how far the fills moved, until the stop rule or the cap ends it. */
export async function iterate(
  context: Context,
  phase: string,
  cap: number,
  step: () => Promise<number>,
  usualTolerance = 1e-3,
) {
  const { iterations = cap, tolerance = usualTolerance } = context.settings;
  const convergence: number[] = [];
  let converged = false;
  while (!converged && convergence.length < iterations) {
    context.progress(phase, convergence.length, iterations);
    convergence.push(await step());
    converged = convergence.at(-1)! < tolerance;
  }
  return { iterations: convergence.length, converged, convergence };
}
