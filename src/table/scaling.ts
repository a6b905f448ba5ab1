// Between a frame's values and the standardised matrix that methods see.
import type { Host } from "../backends/backend.ts";
import { InputError } from "../errors.ts";
import { clamp, distance, extent, mean, quantiles, range } from "../math/statistics.ts";
import type { Matrix } from "../matrix.ts";
import type { Settings } from "../options.ts";
import { scaleColumns, type Shifts, type Summary } from "../routines/scale.ts";
import type { Frame } from "./frame.ts";
import { selectColumns } from "./select.ts";
import { parseNumber } from "./table.ts";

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

/** Whether the features are alike enough in size to be one kind of measurement. */
export function inOneUnit(summaries: { mean: number; deviation: number }[]): boolean {
  const sizes = summaries.filter(({ deviation }) => deviation > 0).map((each) => Math.hypot(each.mean, each.deviation));
  if (sizes.length === 0) return false;
  const [low, middle, high, most] = quantiles(sizes, 0.1, 0.5, 0.9, 1);
  return high < 10 * low && most < 100 * middle;
}

/** `common` gives every feature one centre, spread and range, for a matrix whose rows will be the variables. */
export function chooseScales(raw: Summary[], shifted: Summary[], shifts: Shifts, common: boolean): Scale[] {
  const varying = shifted.filter(({ least, most }) => most > least);
  const centre = mean(varying.map((each) => each.mean));
  const spread = Math.hypot(
    distance(
      varying.map((each) => each.mean),
      centre,
    ),
    distance(
      varying.map((each) => each.deviation),
      0,
    ),
  );
  const whole = rangeOfAll(varying);
  return raw.map(({ count, least, most }, j): Scale => {
    const own = shifted[j];
    if (count === 0) return { kind: "empty", shift: null, centre: 0, spread: 0, low: 0, high: 0 };
    if (!(own.most > own.least))
      return { kind: "constant", shift: null, centre: least, spread: 0, low: least, high: most };
    const shift = shifts[j];
    const ends = common ? whole : own;
    const margin = MARGIN * (ends.most - ends.least);
    const [low, high] = [ends.least - margin, ends.most + margin].map((end) =>
      shift === null ? end : Math.max(0, Math.min(Math.exp(end), 1e300) - shift),
    );
    return {
      kind: "modelled",
      shift,
      centre: common ? centre : own.mean,
      spread: common ? spread : own.deviation,
      low,
      high,
    };
  });
}

/** Positive stays positive, and 0 to 1 stays there. Features in one unit must all agree on that. */
export function keepNatural(scales: Scale[], raw: Summary[], oneUnit: boolean): void {
  const all = rangeOfAll(raw.filter(({ count }) => count > 0));
  scales.forEach((scale, j) => {
    const { least, most } = oneUnit ? all : raw[j];
    if (scale.kind !== "modelled" || least < 0) return;
    scale.low = Math.max(scale.low, least / 10);
    if (most <= 1) scale.high = Math.min(scale.high, 1 - (1 - most) / 10);
  });
}

/** --bounds for each feature. `names` are the table's columns. */
export function parseBounds({ bounds = [] }: Settings, { features }: Frame, names: string[]): [number, number][] {
  const limits = features.map((): [number, number] => [-Infinity, Infinity]);
  // LOW,HIGH means the same as LOW:HIGH.
  const items = bounds.length === 2 && !bounds.join().includes(":") ? [bounds.join(":")] : bounds;
  for (const item of items) {
    const [, which, ...ends] = /^(?:(.+)=)?([^:=]*):([^:=]*)$/.exec(item) ?? [];
    const [low, high] = ends.map((end, i) =>
      /^\s*([-+]?inf(inity)?)?$/i.test(end) ? (i ? Infinity : -Infinity) : parseNumber(end),
    );
    if (!(low <= high))
      throw new InputError(`--bounds takes LOW:HIGH or COLUMN=LOW:HIGH, with LOW at most HIGH, not "${item}"`);
    const columns = which === undefined ? undefined : new Set(selectColumns(names, [which], "--bounds"));
    features.forEach(({ column, indicator }, j) => {
      if (!indicator && (columns?.has(column) ?? true)) limits[j] = [low, high];
    });
  }
  return limits;
}

export function applyBounds(scales: Scale[], limits: [number, number][]): Scale[] {
  return scales.map((scale, j) => {
    const [low, high] = limits[j];
    if (low === -Infinity && high === Infinity) return scale;
    return { ...scale, low: clamp(scale.low, low, high), high: clamp(scale.high, low, high) };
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
