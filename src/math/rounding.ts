import { range } from "./statistics.ts";

const POWERS = range(23).map((power) => Number(`1e${power}`));

/** To six digits of the feature's spread, or of the value if that is finer: the rest is the noise of f32. */
export function roundFill(value: number, spread: number): number {
  const decimals = 5 - Math.floor(Math.log10(Math.min(Math.abs(value), spread)));
  if (decimals >= 0 && decimals < POWERS.length) return Math.round(value * POWERS[decimals]) / POWERS[decimals] + 0;
  return value === 0 || spread === 0
    ? value
    : Number(value.toPrecision(Math.min(17, 6 + Math.max(0, Math.ceil(Math.log10(Math.abs(value) / spread))))));
}
