// The saved model: JSON, with arrays of f32 as little-endian base64. docs/models.md describes it.
import { platform } from "#platform";
import * as v from "valibot";
import { InputError } from "../errors.ts";
import { sum } from "../math/statistics.ts";
import { strideFor } from "../matrix.ts";
import type { LowRank } from "../methods/svd.ts";
import { methodNames } from "../options.ts";
import { rankingPitch } from "../routines/dense.ts";
import { featureCount } from "../table/encoding.ts";
import type { Model } from "./model.ts";

const FORMAT = "webgpu-impute model";
const VERSION = 1;

const finite = v.pipe(v.number(), v.finite());
const floats = (fits: (length: number) => boolean) =>
  v.pipe(
    v.string(),
    v.check((text) => text.length % 4 === 0 && !/[^A-Za-z\d+/=]/.test(text), "not base64"),
    v.transform(platform.fromBase64),
    v.check((bytes) => fits(bytes.length / 4), "the wrong length"),
    v.transform((bytes) => new Float32Array(bytes.buffer)),
    v.check((values) => values.every(Number.isFinite), "not finite"),
  );
const exactly = (length: number) => floats((actual) => actual === length);

const outline = v.pipe(
  v.object({
    method: v.picklist(methodNames),
    seed: finite,
    missing: v.array(v.string()),
    decimalComma: v.optional(v.boolean()),
    columns: v.array(
      v.object({ name: v.string(), levels: v.optional(v.array(v.string())), binary: v.optional(v.boolean()) }),
    ),
    scales: v.array(
      v.pipe(
        v.object({
          kind: v.picklist(["modelled", "constant", "empty"]),
          shift: v.nullable(finite),
          centre: finite,
          spread: finite,
          low: finite,
          high: finite,
        }),
        v.check(
          ({ kind, spread, low, high }) => low <= high && (kind !== "modelled" || spread > 0),
          "an impossible scale",
        ),
      ),
    ),
    findings: v.object({
      iterations: finite,
      converged: v.boolean(),
      expectedError: v.nullish(finite),
      expectedErrorNote: v.optional(v.string()),
      baseline: v.optional(v.object({ name: v.string(), error: finite })),
      detectionLimit: v.optional(v.boolean()),
    }),
  }),
  v.check(({ columns, scales }) => sum(columns.map(featureCount)) === scales.length, "columns and scales do not match"),
);

function fittedSchema(variables: number) {
  const stride = strideFor(variables);
  const some = floats(Number.isInteger);
  const mixture = v.pipe(
    v.object({
      components: v.pipe(finite, v.integer(), v.minValue(1)),
      weight: finite,
      ranking: some,
      precisions: some,
      logDeterminants: some,
    }),
    v.check(
      ({ components, ranking, precisions, logDeterminants }) =>
        ranking.length === stride * rankingPitch(components) &&
        precisions.length === components * stride ** 2 &&
        logDeterminants.length === components,
      "the wrong length",
    ),
  );
  const factor = floats((length) => length > 0 && length % (8 * stride) === 0);
  const factors = { encoder: factor, decoder: factor };
  const matched = ({ encoder, decoder }: LowRank) => encoder.length === decoder.length;
  const lowRank = v.pipe(
    v.object(factors),
    v.check((read) => matched(read), "the wrong length"),
  );
  const weightedLowRank = v.pipe(
    v.object({ ...factors, weight: finite }),
    v.check((read) => matched(read), "the wrong length"),
  );
  const ensemble = v.object({
    precision: exactly(stride ** 2),
    weight: finite,
    rowWeight: v.optional(finite),
    lowRank: v.optional(weightedLowRank),
    mixtures: v.array(mixture),
    curve: v.optional(v.object({ floor: finite, levels: exactly(variables), slopes: exactly(variables) })),
    calibration: v.optional(v.object({ factor: finite, power: finite, spreadPower: finite })),
  });
  const errors = v.optional(exactly(variables));
  return v.object({
    fitted: v.variant("engine", [
      v.object({ engine: v.picklist(["auto", "em", "mixture", "emma"]), parameters: ensemble, errors }),
      v.object({ engine: v.literal("svd"), parameters: lowRank, errors }),
      v.object({ engine: v.picklist(["mean", "downshift"]), parameters: v.object({}), errors }),
    ]),
  });
}

export function saveModel(model: Model): string {
  const encode = (_: string, value: unknown) =>
    value instanceof Float32Array
      ? platform.toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))
      : value;
  return `${JSON.stringify({ format: FORMAT, version: VERSION, ...model }, encode)}\n`;
}

export function loadModel(text: string): Model {
  let stored: { format?: unknown; version?: unknown } | null;
  try {
    stored = JSON.parse(text) as typeof stored;
  } catch {
    throw new InputError("this is not a model file, or it is cut off: it is not JSON");
  }
  if (stored?.format !== FORMAT) throw new InputError("this is not a model file from `webgpu-impute fit`");
  if (stored.version !== VERSION)
    throw new InputError(
      `this model has format version ${String(stored.version)}, and this release reads version ${VERSION}: update webgpu-impute`,
    );
  const check = <S extends v.GenericSchema>(schema: S): v.InferOutput<S> => {
    const result = v.safeParse(schema, stored, { abortEarly: true });
    if (result.success) return result.output;
    throw new InputError(
      `the model file is damaged at ${v.getDotPath(result.issues[0]) ?? "its top"}: ${result.issues[0].message.slice(0, 100)}`,
    );
  };
  const model = check(outline);
  return { ...model, ...check(fittedSchema(model.scales.filter(({ kind }) => kind === "modelled").length)) };
}
