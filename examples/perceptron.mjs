// EMMA with a multi-layer perceptron from the ml-fnn package as its updater.
import Network from "ml-fnn";
import { Matrix } from "ml-matrix";

/** A regressor learns one variable from the others, all standardised, and returns a function that predicts it. */
export function perceptron(inputs, targets) {
  // ml-fnn classifies, so the target is cut into bins and the prediction is their probability-weighted mean.
  const bins = targets.map((target) => Math.round(2 * target) / 2);
  const network = new Network({
    hiddenLayers: [12],
    iterations: 300,
    learningRate: 1 / targets.length,
    regularization: 1e-3,
  });
  network.train(inputs, bins);
  return (row) => {
    const chances = network.propagate(Matrix.rowVector(row)).getRow(0);
    return chances.reduce((total, chance, bin) => total + chance * network.dicts.outputs[bin], 0);
  };
}
