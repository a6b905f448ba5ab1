import { withHost } from "../backends/wasm/index.ts";
import { clamp, quantile, range } from "../math/statistics.ts";
import type { Plan } from "../plan/plan.ts";
import { Random } from "../random.ts";
import { rowNamer, type Study } from "../study/study.ts";
import { type Filled, type Frame, valueAt } from "../table/frame.ts";
import { summarise, type Summary } from "../table/summary.ts";
import { type Area, type Overview, overviewOf, type Patch, type Viewed } from "./overview.ts";

/** What is modelled, with its fills, for looking at. For a long table that is a row for each subject. */
export class View implements Viewed {
  readonly plan: Plan;
  readonly format: string;
  readonly rows: number;
  readonly labels: string[];
  readonly roles: Overview["roles"];
  /** The scale that `shown` puts all values on. */
  readonly axis: string;
  /** Most values lie between these, on that scale. */
  readonly span: [number, number];
  readonly rowName: (row: number) => string;
  readonly knownInRow: Uint32Array;
  private readonly frame: Frame;
  private readonly scale: "value" | "log" | "z";

  static async of(study: Study, format: string, filled?: Filled): Promise<View> {
    return new View(study, await withHost((host) => summarise(host, study.frame)), format, filled);
  }

  private constructor(
    readonly study: Study,
    readonly summaries: Summary[],
    format: string,
    readonly filled?: Filled,
  ) {
    const { frame, plan } = study;
    this.plan = plan;
    this.format = plan.tool ?? format;
    this.frame = frame;
    this.rows = frame.rows;
    this.labels = frame.features.map(({ name, level }) => (level === undefined ? name : `${name} = ${level}`));
    this.roles = plan.columns.map(({ name, role, levels }) => ({ name, role, levels }));
    this.rowName = rowNamer(study);
    this.knownInRow = new Uint32Array(frame.rows).map((_, row) =>
      frame.offsets.reduce(
        (count, offset) => count + Number(!Number.isNaN(frame.values[row * frame.pitch + offset])),
        0,
      ),
    );
    const random = new Random(0, "view");
    const sample = range(5000)
      .map(() => [random.below(frame.rows), random.below(frame.features.length)])
      .filter(([row, j]) => !Number.isNaN(valueAt(frame, row, j)));
    const values = sample.map(([row, j]) => valueAt(frame, row, j));
    this.scale = ({ "by column": "z", log: "log", linear: "value" } as const)[plan.scale];
    this.axis = { value: "value", log: "log10 of value", z: "deviations from the column's mean" }[this.scale];
    const shown = sample.map(([, j], i) => this.shown(values[i], j));
    this.span = [quantile(shown, 0.01) || 0, quantile(shown, 0.99) || 0];
  }

  shown(value: number, column: number): number {
    const { mean, deviation } = this.summaries[column];
    return this.scale === "z"
      ? (value - mean) / (deviation || 1)
      : this.scale === "log"
        ? Math.log10(value + this.frame.features[column].shift!)
        : value;
  }

  /** `value` is NaN in a gap that is not filled. */
  cell(row: number, column: number): { value: number; filled: boolean; error?: number } {
    const { filled } = this;
    const value = valueAt(this.frame, row, column);
    if (!Number.isNaN(value) || !filled) return { value, filled: false };
    const index = filled.columns.indexOf(column, filled.starts[row]);
    return { value: filled.values[index], filled: !Number.isNaN(filled.values[index]), error: filled.errors?.[index] };
  }

  patch(area: Area): Patch {
    const [width, height] = [Math.min(area.width, area.columns), Math.min(area.height, area.rows)].map(Math.ceil);
    const [levels, states] = [new Float32Array(width * height), new Uint8Array(width * height)];
    const [low, high] = this.span;
    for (let y = 0, at = 0; y < height; y++) {
      const row = area.row + Math.floor((y * area.rows) / height);
      for (let x = 0; x < width; x++, at++) {
        const column = area.column + Math.floor((x * area.columns) / width);
        const { value, filled } = this.cell(row, column);
        states[at] = Number.isNaN(value) ? 1 : 2 * Number(filled);
        levels[at] = clamp((this.shown(value, column) - low) / (high - low), 0, 1) || 0;
      }
    }
    return { width, height, levels, states };
  }

  /** Small, plain data that the plots are drawn from. */
  overview(): Overview {
    return overviewOf(this);
  }
}
