/** A counter-based generator; the kernels have the same one, bit for bit. */
export function randomBits(stream: number, counter: number): number {
  let x = (stream + Math.imul(counter, 0x9e3779b9)) | 0;
  x = Math.imul(x ^ (x >>> 16), 0x7feb352d);
  x = Math.imul(x ^ (x >>> 15), 0x846ca68b);
  return (x ^ (x >>> 16)) >>> 0;
}

export class Random {
  private readonly stream: number;
  private counter = 0;

  /** Each `purpose` has its own stream, so that one use of chance never shifts another. */
  constructor(seed: number, purpose = "") {
    this.stream = [...purpose].reduce((hash, letter) => randomBits(hash, letter.charCodeAt(0)), randomBits(seed, 1));
  }

  bits(): number {
    return randomBits(this.stream, ++this.counter);
  }

  /** Strictly between 0 and 1. */
  uniform(): number {
    return (this.bits() + 0.5) / 2 ** 32;
  }

  below(count: number): number {
    return Math.floor(this.uniform() * count);
  }

  normal(): number {
    return Math.sqrt(-2 * Math.log(this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  /** Marsaglia and Tsang's method. */
  chiSquare(freedom: number): number {
    if (freedom < 2) return this.chiSquare(freedom + 2) * this.uniform() ** (2 / freedom);
    const d = freedom / 2 - 1 / 3;
    for (;;) {
      const z = this.normal();
      const v = (1 + z / Math.sqrt(9 * d)) ** 3;
      if (v > 0 && Math.log(this.uniform()) < (z * z) / 2 + d * (1 - v + Math.log(v))) return 2 * d * v;
    }
  }

  /** Moves a random `count` of the items to the front, in random order. */
  shuffleFront<T extends number[] | Uint32Array>(pool: T, count: number): T {
    for (let i = 0; i < Math.min(count, pool.length); i++) {
      const j = i + this.below(pool.length - i);
      const picked = pool[j];
      pool[j] = pool[i];
      pool[i] = picked;
    }
    return pool;
  }

  /** `count` different numbers below `length`, in random order. */
  sample(length: number, count = length): Uint32Array {
    return this.shuffleFront(
      new Uint32Array(length).map((_, i) => i),
      count,
    ).slice(0, count);
  }
}
