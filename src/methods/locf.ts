import { precedingFeatures } from "../plan/series.ts";
import { forEachFill, valueAt } from "../table/frame.ts";
import { columnMeans } from "./baselines.ts";
import type { Method } from "./method.ts";

/** Last observation carried forward. A gap with nothing before it keeps its column's mean. */
export const locf: Method<object> = {
  ...columnMeans,
  sentence: () => "last observation carried forward",
  contends: ({ long }) => long,
  stored: undefined,
  amend(filled, frame, summaries) {
    const previous = precedingFeatures(frame, summaries);
    const sources = new Int32Array(previous.length);
    forEachFill(filled, (index, row, feature) => {
      const before = previous[feature];
      // Gaps come in column order, so an earlier one already knows its source.
      const source = (sources[feature] =
        before >= 0 && Number.isNaN(valueAt(frame, row, before)) ? sources[before] : before);
      if (source >= 0 && summaries[feature].count > 0) filled.values[index] = valueAt(frame, row, source);
    });
  },
};
