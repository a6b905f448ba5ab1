export {
  barFigure,
  benchmarkFigures,
  comparisonFigure,
  curvesFigure,
  drawFigure,
  type Figure,
  gapFigures,
  progressFigure,
  resultFigures,
} from "./figures.ts";
export { htmlPage, htmlReport, tableElement } from "./html.ts";
export { effectRows, trialTables } from "./trial.ts";
export { benchmarkTable } from "./words.ts";
