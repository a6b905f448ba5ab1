type Numbers = ArrayLike<number>;

export function range(length: number): number[] {
  const numbers = [];
  for (let i = 0; i < length; i++) numbers.push(i);
  return numbers;
}

export const clamp = (value: number, low: number, high: number): number => Math.min(high, Math.max(low, value));
export const roundUp = (value: number, step: number): number => Math.ceil(value / step) * step;

export function sum(values: Numbers): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

export const mean = (values: Numbers): number => sum(values) / values.length;

export function dot(a: Numbers, b: Numbers): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** The root mean square distance from `other`. */
export function distance(values: Numbers, other: Numbers | number): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += (values[i] - (typeof other === "number" ? other : other[i])) ** 2;
  return Math.sqrt(total / values.length);
}

export const deviation = (values: Numbers): number => distance(values, mean(values));

export function extent(values: Numbers): { least: number; most: number } {
  let [least, most] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) {
    least = Math.min(least, values[i]);
    most = Math.max(most, values[i]);
  }
  return { least, most };
}

export function quantiles(values: Numbers, ...shares: number[]): number[] {
  const sorted = new Float64Array(values).sort();
  return shares.map((share) => {
    const place = share * (sorted.length - 1);
    const below = Math.floor(place);
    return sorted[below] + (place - below) * (sorted[Math.ceil(place)] - sorted[below]);
  });
}

export const quantile = (values: Numbers, share: number): number => quantiles(values, share)[0];

export function skewness(values: Numbers): number {
  const [centre, spread] = [mean(values), deviation(values)];
  return spread > 0 ? mean(Float64Array.from(values, (value) => ((value - centre) / spread) ** 3)) : 0;
}

/** Indices of at most `most` evenly spread items. */
export function thin(length: number, most: number): number[] {
  return length <= most ? range(length) : range(most).map((i) => Math.floor((i * length) / most));
}

export const median = (values: Numbers): number => quantile(values, 0.5);

/** The least-squares slope of `errors` on `shifts` through the origin, and its standard error. */
export function slopeOf(shifts: number[], errors: number[]): { slope: number; doubt: number } {
  const squares = dot(shifts, shifts);
  const slope = dot(shifts, errors) / squares;
  const scores = shifts.map((shift, i) => shift * (errors[i] - slope * shift));
  return { slope, doubt: Math.sqrt(dot(scores, scores)) / squares };
}

/** Over the pairs that are both known; NaN where either does not vary. */
export function correlation(a: Numbers, b: Numbers): number {
  const both = range(a.length).filter((i) => Number.isFinite(a[i] + b[i]));
  const [x, y] = [a, b].map((values) => {
    const own = both.map((i) => values[i]);
    const centre = mean(own);
    return own.map((value) => value - centre);
  });
  return dot(x, y) / Math.sqrt(dot(x, x) * dot(y, y));
}
