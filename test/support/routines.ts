// One suite for every backend, in Node and in the browser. Each check returns its largest error against the oracle.
import { CholeskyDecomposition, inverse, Matrix } from "ml-matrix";
import { generateMatrix } from "../../src/examples.ts";
import { buildMatrix } from "../../src/matrix.ts";
import { Flock } from "../../src/methods/cuckoo/flock.ts";
import { poseProblem } from "../../src/methods/cuckoo/problem.ts";
import { emma } from "../../src/methods/emma.ts";
import { Random, randomBits } from "../../src/random.ts";
import { uploadBlocks } from "../../src/routines/blocks.ts";
import { kMeans } from "../../src/routines/dense.ts";
import { Inverter, Moments } from "../../src/routines/moments.ts";
import { largestProducts } from "../../src/routines/neighbours.ts";
import { condition, pairRows } from "../../src/routines/pairs.ts";
import * as oracle from "./oracle.ts";

const { range, largestGap } = oracle;
export const TOLERANCE = 1e-3;

const sample = (rows, columns, missing) =>
  oracle
    .nested(generateMatrix(rows, columns, { missing, seed: rows }))
    .map((row) => (row.every(Number.isNaN) ? row.with(0, 1) : row));
const matrixOf = (rows) =>
  buildMatrix(rows.length, rows[0].length, (row, values, start) => values.set(rows[row], start));
const contextOf = (backend, settings) => ({
  backend,
  settings: { seed: 1, ...settings },
  progress() {},
  async pause() {},
});
const corner = (record, { stride, variables }) =>
  range(variables).flatMap((i) => Array.from(record.subarray(i * stride, i * stride + variables)));
const centred = (rows) => {
  const means = rows[0].map((_, j) => oracle.mean(oracle.known(oracle.column(rows, j))));
  return rows.map((row) => row.map((value, j) => value - means[j]));
};

function recordOf({ stride }, square, centre) {
  const record = new Float32Array(stride ** 2);
  square.to2DArray().forEach((row, i) => record.set(row, i * stride));
  record.set(centre, (stride - 1) * stride);
  return record;
}

const weightedMoments = (height, width) => async (backend) => {
  const rows = sample(height, width, 0.2);
  const matrix = matrixOf(rows);
  const weights = Float32Array.from(rows, (_, i) => i % 3);
  const blocks = uploadBlocks(backend, matrix);
  const moments = new Moments(backend, blocks);
  const gaussians = backend.allocate(matrix.stride ** 2);
  for (const block of blocks) moments.addWeighted(pairRows(backend, matrix, block, { weights }), gaussians);
  moments.finish(gaussians, 0.01, true);
  const { centre, covariance } = oracle.gaussian(
    rows.map((row) => row.map((value) => value || 0)),
    0.01,
    [...weights],
  );
  return largestGap(
    (await backend.read(gaussians)).subarray(0, -1),
    recordOf(matrix, covariance, centre).subarray(0, -1),
  );
};

const inverses = (width) => async (backend) => {
  const matrix = matrixOf(sample(2, width, 0));
  const covariances = [3, 4].map((times) => oracle.gaussian(sample(times * width + 5, width, 0), 0.01).covariance);
  const gaussians = backend.upload(
    Float32Array.from(covariances.flatMap((covariance) => [...recordOf(matrix, covariance, [])])),
  );
  const inverter = new Inverter(backend, matrix, 2);
  inverter.invert(gaussians);
  const [read, logs] = [await backend.read(gaussians), await backend.read(inverter.logDeterminants)];
  const logOf = (covariance) =>
    2 *
    width *
    oracle.mean(
      new CholeskyDecomposition(covariance.add(covariance.transpose()).div(2)).lowerTriangularMatrix
        .diag()
        .map(Math.log),
    );
  return Math.max(
    ...covariances.map((covariance, k) =>
      Math.max(
        largestGap(corner(read.subarray(k * matrix.stride ** 2), matrix), inverse(covariance).to1DArray()),
        Math.abs(logs[k] - logOf(covariance)) / width,
      ),
    ),
  );
};

const conditioning = (height, width, missing) => async (backend) => {
  const rows = sample(height, width, missing);
  const matrix = matrixOf(rows);
  const model = oracle.gaussian(sample(3 * width, width, 0), 0.5);
  const precision = inverse(model.covariance);
  const gaussians = backend.upload(recordOf(matrix, precision, model.centre));
  const [block] = uploadBlocks(backend, matrix);
  const pairs = pairRows(backend, matrix, block);
  const [variances, moments] = [backend.allocate(block.gaps), new Moments(backend, [block])];
  condition(backend, pairs, gaussians, { fills: true, scores: true, variances, spread: moments });
  const expected = rows.map((row) => oracle.conditional(row, model));
  const spread = Matrix.zeros(width, width);
  for (const own of expected)
    own.gaps.forEach((i, a) =>
      own.gaps.forEach((j, b) => j <= i && spread.set(i, j, spread.get(i, j) + own.spread.get(a, b))),
    );
  const states = await backend.read(pairs.states);
  const whole = oracle.conditional(model.centre, model).logDeterminant;
  const errors = [
    largestGap(
      await backend.read(block.fills),
      expected.flatMap((own) => own.fills),
    ),
    largestGap(
      await backend.read(variances),
      expected.flatMap((own) => own.spread.diag()),
    ),
    largestGap(corner(await backend.read(moments.total()), matrix), spread.to1DArray()),
    largestGap(
      rows.map((_, i) => states[4 * i]),
      expected.map((own) => own.distance),
    ),
    largestGap(
      rows.map((_, i) => states[4 * i + 1] + whole),
      expected.map((own) => own.logDeterminant),
    ),
  ];
  // A draw is the mean plus the noise solved against the Cholesky factor of the gaps' precision.
  const random = new Random(2);
  const noise = expected.map(({ gaps }) => gaps.map(() => random.normal()));
  condition(backend, pairs, gaussians, { fills: true, noise: backend.upload(Float32Array.from(noise.flat())) });
  const draws = expected.flatMap(({ gaps, fills }, i) => {
    if (gaps.length === 0) return [];
    const own = precision.selection(gaps, gaps);
    const factor = new CholeskyDecomposition(own.add(own.transpose()).div(2)).lowerTriangularMatrix;
    return inverse(factor.transpose()).mmul(Matrix.columnVector(noise[i])).addColumnVector(fills).getColumn(0);
  });
  return Math.max(...errors, largestGap(await backend.read(block.fills), draws));
};

const sweeps =
  (height, width, missing, maxLength = undefined) =>
  async (backend) => {
    const rows = centred(sample(height, width, missing));
    if (maxLength) backend.maxLength = maxLength;
    const { prediction } = await emma.fit(matrixOf(rows), contextOf(backend, { iterations: 2, tolerance: 0 }));
    return largestGap(prediction.fills, oracle.atGaps(rows, oracle.emma(rows, 2)));
  };

async function topProducts(backend) {
  const [queries, candidates] = [sample(70, 16, 0), sample(131, 16, 0)];
  const { indices, products } = await largestProducts(
    backend,
    Float32Array.from(queries.flat()),
    Float32Array.from(candidates.flat()),
    16,
    5,
  );
  const table = new Matrix(queries).mmul(new Matrix(candidates).transpose()).to2DArray();
  const best = table.map((row) =>
    range(131)
      .sort((a, b) => row[b] - row[a])
      .slice(0, 5),
  );
  return Math.max(
    largestGap(indices, best.flat()),
    largestGap(
      products,
      best.flatMap((own, i) => own.map((k) => table[i][k])),
    ),
  );
}

/** One more round of Lloyd's algorithm moves each centre to the mean of the rows that are nearest to it. */
async function clusters(backend) {
  const rows = sample(300, 5, 0);
  const { values, stride } = matrixOf(rows);
  const parts = [0, 1].map((half) => ({
    rows: 150,
    stride,
    cells: backend.upload(values.subarray(150 * half * stride, 150 * (half + 1) * stride)),
  }));
  const centresAfter = async (rounds) => {
    const ranking = await backend.read(
      kMeans(backend, parts, { variables: 5, clusters: 4, rounds }, new Random(1)).ranking,
    );
    return range(4).map((k) => range(5).map((j) => ranking[8 * j + k] / -2));
  };
  const before = await centresAfter(1);
  const nearest = (row) => range(4).sort((a, b) => oracle.rms(row, before[a]) - oracle.rms(row, before[b]))[0];
  return largestGap(
    (await centresAfter(2)).flat(),
    range(4).flatMap(
      (k) =>
        oracle.gaussian(
          rows.filter((row) => nearest(row) === k),
          0,
        ).centre,
    ),
  );
}

/** Laying by the shared generator, the fitness, the ranking and the choice of a goal, with the flock cut into blocks. */
async function flocks(backend) {
  const rows = centred(sample(40, 6, 0.12));
  const problem = await poseProblem(matrixOf(rows), contextOf(backend, {}), []);
  const { nestStride, lows, restore, block } = problem;
  backend.maxLength = 20 * Math.max(nestStride, 64);
  const [parent, flock] = [new Flock(backend, problem, 1), new Flock(backend, problem, 50)];
  backend.maxLength = 2 ** 25;
  const start = lows.map((low) => low + 0.5);
  backend.write(parent.nest, start);
  flock.hatchFrom(parent, {
    parents: backend.allocate(50),
    radii: backend.upload(new Float32Array(50).fill(0.5)),
    seed: 9,
    terms: 1,
  });
  flock.evaluate();
  const [order, goal] = [backend.allocate(64), backend.allocate(1)];
  flock.rank(order);
  const nests = range(50).map((egg) =>
    range(block.gaps).map((gap) => start[gap] + (randomBits(randomBits(9, egg), gap) >>> 8) / 2 ** 24 - 0.5),
  );
  const scores = nests.map((nest) => {
    const fills = nest.map(restore);
    return oracle.cuckooFitness(
      rows,
      rows.map((row) => row.map((value) => (Number.isNaN(value) ? fills.shift() : value))),
    );
  });
  const labels = backend.upload(Uint32Array.from(range(50), (rank) => (rank === 0 || rank > 30 ? 0 : 1)));
  backend.run("chooseGoal", { length: 50, clusters: 3, scores: flock.scores, order, labels, goal });
  const own = await backend.read(flock.scores);
  const ranked = range(50).sort((a, b) => own[a] - own[b]);
  return Math.max(
    100 * largestGap(own, scores),
    largestGap(await backend.readIndices(order, 50), ranked),
    largestGap(await backend.readIndices(goal), [1]),
  );
}

export const routineChecks = {
  "weighted moments, one tile": weightedMoments(50, 7),
  "weighted moments, several tiles and splits": weightedMoments(700, 70),
  "inverse of 1 variable": inverses(1),
  "inverse of 32 variables": inverses(32),
  "inverse of 101 variables": inverses(101),
  "conditioning, short rows": conditioning(37, 9, 0.3),
  "conditioning, long rows": conditioning(9, 133, 0.1),
  "conditioning, few and many gaps in one block": conditioning(14, 64, 0.5),
  "conditioning, past workgroup memory": conditioning(5, 100, 0.75),
  "emma, sparse gaps": sweeps(300, 40, 0.1),
  "emma, more than eight gaps in a row": sweeps(200, 30, 0.45),
  "emma, in blocks past the binding limit": sweeps(900, 10, 0.2, 4096),
  "emma, past the dispatch limit": sweeps(66_000, 3, 0.01),
  "products and top-k": topProducts,
  "k-means": clusters,
  "cuckoo flocks": flocks,
};
