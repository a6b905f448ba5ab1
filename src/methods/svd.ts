// A low-rank model, by subspace iteration on the filled matrix. Nothing in it is variables x variables.
import type { Backend } from "../backends/backend.ts";
import type { Buffer } from "../backends/kernels.ts";
import { crossProduct, eigen, type Rows, weightedSum, zeros } from "../math/linear.ts";
import { clamp, dot, range, roundUp, sum } from "../math/statistics.ts";
import { type Matrix, strideFor } from "../matrix.ts";
import { Random } from "../random.ts";
import { type Block, forEachBlock, readGaps, uploadBlocks, watchFills } from "../routines/blocks.ts";
import { CrossProduct, expand, multiply } from "../routines/dense.ts";
import { integer, type ValuesOf } from "../specs.ts";
import { always, iterate, type Method, stopRule } from "./method.ts";

/** row x `encoder` x `decoder` is the row's low-rank part. The last component carries the mean, through the row's 1. */
export interface LowRank {
  encoder: Float32Array;
  decoder: Float32Array;
}

const FILL_ROUNDS = 30;

/** `images` x `turn` has orthonormal columns; `strengths` are the singular values. */
function orthonormalise(images: Rows, rank: number) {
  const { values, vectors } = eigen(crossProduct(images, rank));
  const largest = Math.max(...values);
  const strengths = values.map((value) => (value > 1e-10 * largest ? Math.sqrt(value) : 0));
  return {
    turn: vectors.map((row, i) => row.map((_, k) => (strengths[k] ? vectors[k][i] / strengths[k] : 0))),
    strengths,
  };
}

/** Gavish and Donoho's shrinkage of a component whose variance is `ratio` times that of the noise. */
function shrinkage(ratio: number, aspect: number): number {
  return ratio > (1 + Math.sqrt(aspect)) ** 2
    ? Math.sqrt(Math.max(0, (1 - (aspect + 1) / ratio) ** 2 - (4 * aspect) / ratio ** 2))
    : 0;
}

/** `images` has a row for each variable; `weights` shrinks each component. */
function assemble(
  { stride }: Matrix,
  width: number,
  images: Rows,
  turn: Rows,
  weights: number[],
  centre: Float64Array,
): LowRank {
  const [encoder, decoder] = [new Float32Array(stride * width), new Float32Array(width * stride)];
  const directions = images.map((image) => weightedSum(turn, image, turn.length));
  directions.forEach((row, j) => {
    encoder.set(row, j * width);
    for (let k = 0; k < row.length; k++) decoder[k * stride + j] = weights[k] * row[k];
  });
  encoder.set(
    weightedSum(directions, centre, turn.length).map((score) => -score),
    (stride - 1) * width,
  );
  encoder[stride * width - 1] = 1;
  decoder.set(centre, (width - 1) * stride);
  return { encoder, decoder };
}

function projector(backend: Backend, blocks: Block[], model: LowRank) {
  const { stride } = blocks[0];
  const rows = Math.max(...blocks.map((block) => block.rows));
  const [cells, scores] = [stride, model.encoder.length / stride].map((width) => backend.allocate(rows * width));
  const [encoder, decoder]: Buffer[] = [backend.upload(model.encoder), backend.upload(model.decoder)];
  const encode = (block: Block) => {
    const dense = expand(backend, block, cells);
    return [dense, multiply(backend, dense, encoder, scores)] as const;
  };
  const refill = (block: Block) =>
    backend.run("pickGaps", { ...block, dense: multiply(backend, encode(block)[1], decoder, cells).cells });
  return { encoder, decoder, encode, refill };
}

export const rankOption = { rank: integer(1, 255, "the most components of the low-rank model (default: 63)") };
const options = { ...stopRule, ...rankOption };

export const svd: Method<LowRank, ValuesOf<typeof options>> = {
  options,
  cost: (long, short) => 50 * long * short * Math.min(short, 400),
  sentence: () => "a shrunken low-rank model",
  takesEitherAxis: always,
  contends: always,
  stored({ check, floats, object, pipe }, variables) {
    const factor = floats((length) => length > 0 && length % (8 * strideFor(variables)) === 0);
    return pipe(
      object({ encoder: factor, decoder: factor }),
      check(({ encoder, decoder }) => encoder.length === decoder.length, "the wrong length"),
    );
  },
  fit(matrix, context) {
    const { backend, seed } = context;
    const { rows, variables, stride } = matrix;
    const shorter = Math.min(rows - 1, variables);
    const rank = clamp(
      context.options.rank ??
        Math.min(63, rows >= 10 * variables && variables <= 16 ? variables : Math.floor(shorter / 2)),
      1,
      Math.max(1, shorter - 1),
    );
    const width = roundUp(rank + 1, 8);
    const known = rows * variables - matrix.gapColumns.length;
    const random = new Random(seed, "svd");
    const images = zeros(variables, rank).map((row) => row.map(() => random.uniform() - 0.5));
    const centre = new Float64Array(variables);
    let model = assemble(matrix, width, images, orthonormalise(images, rank).turn, range(rank).fill(0), centre);
    return backend.scope(async () => {
      const blocks = uploadBlocks(backend, matrix);
      const { encoder, decoder, encode, refill } = projector(backend, blocks, model);
      const products = new CrossProduct(backend, blocks[0].rows, stride, width);
      const moved = watchFills(backend, blocks);
      const refit = async (fills: Float32Array) => {
        for (const block of blocks) products.add(...encode(block));
        const sums = await backend.read(products.total());
        for (let j = 0; j < variables; j++) {
          centre[j] = sums[(j + 1) * width - 1] / rows;
          for (let k = 0; k < rank; k++)
            images[j][k] = (sums[j * width + k] - centre[j] * sums[(stride - 1) * width + k]) / rows;
        }
        const found = orthonormalise(images, rank);
        const left = (known + dot(fills, fills)) / rows - dot(centre, centre) - sum(found.strengths);
        const noise = Math.max(
          1e-6,
          (left * rows * rows * variables) / (known * Math.max(1, rows - rank) * Math.max(1, variables - rank)),
        );
        model = assemble(
          matrix,
          width,
          images,
          found.turn,
          found.strengths.map((strength) => shrinkage(strength / noise, variables / rows)),
          centre,
        );
        backend.write(encoder, model.encoder);
        backend.write(decoder, model.decoder);
      };
      let fills = new Float32Array(matrix.gapColumns.length) as Float32Array;
      for (let warmUp = 0; warmUp < 2; warmUp++) await refit(fills);
      const findings = await iterate(context, "svd", 50, async () => {
        await refit(fills);
        blocks.forEach(refill);
        fills = await readGaps(backend, blocks);
        return moved();
      });
      return { model, findings, prediction: { fills } };
    });
  },
  async fill(model, matrix, { backend }) {
    const fills = new Float32Array(matrix.gapColumns.length);
    await forEachBlock(backend, matrix, false, async (block) => {
      const { refill } = projector(backend, [block], model);
      for (let round = 0; round < FILL_ROUNDS; round++) refill(block);
      fills.set(await backend.read(block.fills), block.firstGap);
    });
    return { fills };
  },
};
