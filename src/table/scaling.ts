// Between a frame's values and the standardised matrix that methods see.
import type { Host } from "../backends/backend.ts";
import { extent, range } from "../math/statistics.ts";
import type { Matrix } from "../matrix.ts";
import { scaleColumns, type Summary } from "../routines/scale.ts";
import type { Frame } from "./frame.ts";

/** How one feature is scaled; part of a saved model. A constant has no spread, and an empty one no centre either. */
export interface Scale {
  kind: "modelled" | "constant" | "empty";
  /** Modelled as log(value + shift) if this is a number. */
  shift: number | null;
  centre: number;
  spread: number;
  /** Fills stay between these. */
  low: number;
  high: number;
}

/** Fills may pass the known values by this share of their range. */
const MARGIN = 0.5;

export const modelledIn = (scales: Scale[]): number[] =>
  range(scales.length).filter((j) => scales[j].kind === "modelled");

/** Returns the way back from a feature's standardised value. It runs for every gap, so the scales are laid out flat. */
export function restorer(scales: Scale[]): (z: number, feature: number) => number {
  const flat = new Float64Array(5 * scales.length);
  scales.forEach(({ centre, spread, shift, low, high }, j) =>
    flat.set([centre, spread, shift ?? NaN, low, high], 5 * j),
  );
  return (z, feature) => {
    const at = 5 * feature;
    const modelled = flat[at] + flat[at + 1] * z;
    const value = Number.isNaN(flat[at + 2]) ? modelled : Math.exp(modelled) - flat[at + 2];
    return value < flat[at + 3] ? flat[at + 3] : value > flat[at + 4] ? flat[at + 4] : value;
  };
}

const rangeOfAll = (summaries: Summary[]) => ({
  least: extent(summaries.map(({ least }) => least)).least,
  most: extent(summaries.map(({ most }) => most)).most,
});

/** `raw` summarises the features in the table's units, and `shifted` on their own scales. */
export function chooseScales({ features, oneUnit }: Frame, raw: Summary[], shifted: Summary[]): Scale[] {
  const all = rangeOfAll(raw.filter(({ count }) => count > 0));
  return features.map(({ shift = null, natural }, j): Scale => {
    const own = shifted[j];
    if (raw[j].count === 0) return { kind: "empty", shift: null, centre: 0, spread: 0, low: 0, high: 0 };
    if (!(own.most > own.least))
      return { kind: "constant", shift: null, centre: raw[j].least, spread: 0, low: raw[j].least, high: raw[j].most };
    const margin = MARGIN * (own.most - own.least);
    let [low, high] = [own.least - margin, own.most + margin].map((end) =>
      shift === null ? end : Math.max(0, Math.min(Math.exp(end), 1e300) - shift),
    );
    // Where no value reaches 0 or 1, no fill does: it stops a tenth of the way from there.
    const { least, most } = oneUnit ? all : raw[j];
    if (natural) low = Math.max(low, least / 10);
    if (natural === "share") high = Math.min(high, 1 - (1 - most) / 10);
    return { kind: "modelled", shift, centre: own.mean, spread: own.deviation, low, high };
  });
}

/** The centres and spreads of the modelled features. */
export function scalingOf(scales: Scale[]): { centres: Float64Array; scales: Float64Array } {
  const modelled = scales.filter(({ kind }) => kind === "modelled");
  return {
    centres: new Float64Array(modelled.map(({ centre }) => centre)),
    scales: new Float64Array(modelled.map(({ spread }) => spread)),
  };
}

export function standardise(host: Host, frame: Frame, scales: Scale[], rows?: ArrayLike<number>): Promise<Matrix> {
  const modelled = modelledIn(scales);
  const grid = { ...frame, offsets: Uint32Array.from(modelled, (j) => frame.offsets[j]) };
  return scaleColumns(host, grid, scalingOf(scales), { rows, shifts: modelled.map((j) => scales[j].shift) });
}
