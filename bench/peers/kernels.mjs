// EMMA's Gram step and the cuckoo fitness in two JavaScript libraries. The gpu.js ones run inside a page.
import { correlation, Matrix } from "ml-matrix";

function timed(job) {
  const start = performance.now();
  job();
  return (performance.now() - start) / 1000;
}

export const mlMatrix = {
  gram: (rows, columns) => ((x) => timed(() => x.transpose().mmul(x)))(Matrix.rand(rows, columns)),
  fitness(count) {
    const [reference, rows] = [Matrix.rand(316, 7), Matrix.rand(315, 7)];
    const norms = reference.clone().pow(2).sum("row");
    const one = () => {
      correlation(new Matrix([...reference.to2DArray(), ...rows.to2DArray()]));
      rows
        .mmul(reference.transpose())
        .mul(-2)
        .addRowVector(norms)
        .addColumnVector(rows.clone().pow(2).sum("row"))
        .abs()
        .sqrt()
        .add(1)
        .pow(-1)
        .mean("row");
    };
    return timed(() => Array.from({ length: count }, one));
  },
};

/** Seconds for a Gram matrix, and for the similarity term of `count` cuckoos. gpu.js compiles the kernels from their source. */
export function gpuJs(rows, columns, count) {
  const gpu = new (globalThis.GPU.GPU ?? globalThis.GPU)();
  const random = (height, width) =>
    Array.from({ length: height }, () => Float32Array.from({ length: width }, Math.random));
  const warmTime = (kernel, ...inputs) => {
    kernel(...inputs);
    const start = performance.now();
    kernel(...inputs);
    return (performance.now() - start) / 1000;
  };
  const gram = gpu.createKernel(
    function (x) {
      let total = 0;
      for (let i = 0; i < this.constants.rows; i++) total += x[i][this.thread.x] * x[i][this.thread.y];
      return total;
    },
    { output: [columns, columns], constants: { rows } },
  );
  const similarity = gpu.createKernel(
    function (nests, reference) {
      let total = 0;
      for (let r = 0; r < 316; r++) {
        let square = 0;
        for (let j = 0; j < 7; j++) {
          const step = nests[this.thread.y][7 * this.thread.x + j] - reference[r][j];
          square += step * step;
        }
        total += 1 / (1 + Math.sqrt(square));
      }
      return total;
    },
    { output: [315, count] },
  );
  return {
    gram: warmTime(gram, random(rows, columns)),
    fitness: warmTime(similarity, random(count, 315 * 7), random(316, 7)),
    mode: gpu.mode,
  };
}
