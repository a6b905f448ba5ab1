import { range } from "../math/statistics.ts";
import { type Matrix, sliceRows } from "../matrix.ts";
import { drawMatrix, fillMatrix, fitMatrix, type Fitted } from "../methods/index.ts";
import type { Context, Findings, Prediction } from "../methods/method.ts";
import { turn } from "../methods/transposed.ts";
import type { Filled, Frame } from "../table/frame.ts";
import { modelledIn, parseBounds, standardise } from "../table/scaling.ts";
import { listSome } from "../table/table.ts";
import { assemble, carryForward, type Predicted } from "./assemble.ts";
import { contextFor, prepare, type Prepared, type Purpose } from "./prepare.ts";
import type { Session } from "./session.ts";
import { mayBeIntensities, neverKnownTogether } from "./traits.ts";

export interface FrameFit extends Prepared {
  /** All rows, the fitted ones first. */
  matrix: Matrix;
  /** What the method saw: the fitted rows, turned if they are the variables. */
  seen: { matrix: Matrix; context: Context; back?: (values: Float32Array, isSpread?: boolean) => Float32Array };
  model: Fitted;
  findings: Findings;
  prediction?: Prediction;
}

function warnOfStrangers(frame: Frame, matrix: Matrix, { scales, summaries }: Prepared, session: Session): void {
  const modelled = modelledIn(scales);
  const pairs = neverKnownTogether(
    matrix,
    modelled.map((j) => summaries[j].count),
  );
  const named = new Set(pairs.map((pair) => pair.map((j) => `"${frame.features[modelled[j]].name}"`).join(" and ")));
  if (named.size === 0) return;
  session.warn(
    `Columns ${listSome([...named], 3)} are never known together in a row, so how they relate cannot be learned: their fills rest on the other columns.`,
  );
}

export async function fitFrame(frame: Frame, session: Session, purpose: Purpose): Promise<FrameFit> {
  const prepared = await prepare(frame, session, purpose);
  const { scales, order, fitted, alongRows, oneUnit } = prepared;
  await session.pause("scaling", 0, 1);
  const matrix = await standardise(session.backend.host, frame, scales, order);
  const context = contextFor(session, scales, oneUnit, purpose.saving);
  const own = fitted < matrix.rows ? sliceRows(matrix, 0, fitted) : matrix;
  if (matrix.variables === 0 || (matrix.gapColumns.length === 0 && !purpose.saving && !session.settings.etaKnown)) {
    const findings = { iterations: 0, converged: true };
    return { ...prepared, matrix, seen: { matrix: own, context }, model: { engine: "mean", parameters: {} }, findings };
  }
  if (!alongRows) warnOfStrangers(frame, own, prepared, session);
  const seen = alongRows ? await turn(own, context) : { matrix: own, context };
  const { method, detectionLimit } = session.settings;
  if (oneUnit && (method === "auto" || detectionLimit === "auto")) {
    seen.context.intensities = mayBeIntensities(
      seen.matrix,
      seen.context.scaling,
      scales.some(({ shift }) => shift !== null),
    );
  }
  const { model, findings, prediction } = await fitMatrix(seen.matrix, seen.context);
  return {
    ...prepared,
    matrix,
    seen,
    model,
    prediction,
    findings: { ...findings, choices: [...prepared.choices, ...(findings.choices ?? [])] },
  };
}

function join(first: Float32Array, second: Float32Array): Float32Array {
  if (second.length === 0) return first;
  const both = new Float32Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

async function predict({ matrix, seen, model, prediction, order, fitted }: FrameFit): Promise<Predicted> {
  const { context, back = (values) => values } = seen;
  const { draws, errors: wantsErrors } = context.settings;
  const rest = sliceRows(matrix, fitted, matrix.rows);
  const own = await fillMatrix(model, seen.matrix, context, prediction);
  // A row that is no variable of the model can only have the columns' centres.
  const centres = new Float32Array(rest.gapColumns.length);
  const others = seen.back ? { fills: centres, errors: centres.map(() => 1) } : await fillMatrix(model, rest, context);
  const errors = wantsErrors ? join(back(own.errors!, true), others.errors!) : undefined;
  if (model.engine === "denoise" || (model.engine === "regressor" && context.settings.etaKnown)) {
    const { variables } = matrix;
    const cells = fitted * variables;
    const gapStarts = Uint32Array.from(range(matrix.rows + 1), (row) =>
      row <= fitted ? row * variables : cells + rest.gapStarts[row - fitted],
    );
    const gapColumns = new Uint32Array(gapStarts[matrix.rows]).map((_, i) =>
      i < cells ? i % variables : rest.gapColumns[i - cells],
    );
    return { matrix: { gapStarts, gapColumns }, order, fills: join(own.fills, others.fills) };
  }
  const predicted = { matrix, order, fills: join(back(own.fills), others.fills), errors };
  if (!draws) return predicted;
  if (model.engine === "mean") return { ...predicted, draws: range(draws).map(() => predicted.fills) };
  const drawn = await drawMatrix(model, seen.matrix, seen.back ? seen.matrix : matrix, draws, context);
  return { ...predicted, draws: seen.back ? drawn.map((draw) => join(back(draw), centres)) : drawn };
}

export async function completeFrame(
  frame: Frame,
  session: Session,
  purpose: Purpose,
): Promise<{ filled: Filled; fit: FrameFit }> {
  const fit = await fitFrame(frame, session, purpose);
  session.progress("filling", 0, 1);
  const filled = assemble(frame, fit.scales, await predict(fit), purpose.rounded);
  if (session.settings.method === "locf")
    carryForward(frame, fit.scales, filled, parseBounds(session.settings, frame, purpose.names));
  return { filled, fit };
}
