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
export { benchmarkTable, effectRows } from "./words.ts";
