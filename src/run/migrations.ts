// Older model files as the next version. Each checks only what it moves; the result is checked in full.
import * as v from "valibot";
import type { Plan, PlannedColumn } from "../plan/plan.ts";
import { featureCount } from "../table/encoding.ts";

const weighted = v.looseObject({ weight: v.number() });
const version1 = v.looseObject({
  missing: v.array(v.string()),
  columns: v.array(
    v.object({ name: v.string(), levels: v.optional(v.array(v.string())), binary: v.optional(v.boolean()) }),
  ),
  scales: v.array(v.looseObject({ shift: v.nullable(v.number()) })),
  findings: v.looseObject({}),
  fitted: v.looseObject({
    parameters: v.looseObject({
      weight: v.optional(v.number()),
      mixtures: v.optional(v.array(weighted), []),
      rowWeight: v.optional(v.number()),
      lowRank: v.optional(weighted),
    }),
  }),
});

/** Version 2 has a plan in place of `columns` and `missing`, and lists a blend's members. */
export function fromVersion1(stored: unknown): unknown {
  const { missing, columns: old, fitted, ...rest } = v.parse(version1, stored, { abortEarly: true });
  let feature = 0;
  const columns = old.map(({ name, levels, binary }): PlannedColumn => {
    const shift = rest.scales[feature]?.shift ?? undefined;
    feature += featureCount({ levels });
    return levels
      ? { name, role: "category", levels }
      : { name, role: "number", type: binary ? "binary" : undefined, shift };
  });
  const logged = columns.filter(({ shift }) => shift !== undefined).length;
  const mixed = old.some(({ levels }) => levels) || (logged > 0 && logged < columns.length);
  const reason = "the model was fitted so";
  const plan: Plan = {
    kind: mixed ? "records" : "matrix",
    columns,
    labelRows: [],
    scale: mixed ? "by column" : logged > 0 ? "log" : "linear",
    gaps: { spellings: missing, meaning: rest.findings.detectionLimit ? "detection limit" : "random" },
    reasons: {
      kind: mixed ? "the model's columns differ in type" : "the model's columns are all numbers",
      scale: reason,
      gaps: reason,
    },
    doubts: [],
  };
  const { weight, mixtures, rowWeight, lowRank, ...parameters } = fitted.parameters;
  const members = [
    { kind: "gaussian", weight, parameters: {} },
    ...mixtures.map((mixture) => ({ kind: "mixture", weight: mixture.weight, parameters: mixture })),
    { kind: "rowMean", weight: rowWeight, parameters: {} },
    { kind: "lowRank", weight: lowRank?.weight, parameters: lowRank },
  ].filter((member) => member.weight);
  return {
    ...rest,
    plan,
    fitted: { ...fitted, parameters: weight === undefined ? parameters : { ...parameters, members } },
  };
}
