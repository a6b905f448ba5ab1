import { InputError } from "./errors.ts";

export const methodNames = [
  "auto",
  "emma",
  "em",
  "mixture",
  "cuckoo",
  "svd",
  "knn",
  "lls",
  "mean",
  "locf",
  "downshift",
] as const;
export type MethodName = (typeof methodNames)[number];
export const assumptions = ["mar", "j2r", "cr", "cir"] as const;
export type Assumption = (typeof assumptions)[number];

export type Spec =
  | { kind: "choice"; choices: readonly string[]; help: string }
  | { kind: "integer" | "number"; least: number; most: number; help: string }
  | { kind: "list" | "text"; help: string };

const choice = <const C extends readonly string[]>(choices: C, help: string) =>
  ({ kind: "choice", choices, help }) as const;
const integer = (least: number, most: number, help: string) => ({ kind: "integer", least, most, help }) as const;
const number = (least: number, most: number, help: string) => ({ kind: "number", least, most, help }) as const;
const list = (help: string) => ({ kind: "list", help }) as const;
const text = (help: string) => ({ kind: "text", help }) as const;

/** Every option that the command, the library and the app share, by the heading that help shows it under. */
export const optionGroups = {
  Method: {
    method: choice(methodNames, "how to fill the gaps (default: auto)"),
    backend: choice(["auto", "gpu", "cpu"], "where to compute (default: auto, the faster for this job)"),
    seed: integer(0, 2 ** 32 - 1, "the seed of all chance (default: 1)"),
    threads: integer(1, 256, "CPU threads; never changes the result (default: every core, up to 16)"),
    iterations: integer(1, 1e6, "the cap on iterations"),
    tolerance: number(0, Infinity, "stop once fills move less than this many column deviations; 0 runs to the cap"),
    variables: choice(["auto", "columns", "rows"], "the axis that is modelled (default: auto, a matrix's shorter one)"),
    log: choice(["auto", "on", "off"], "model on a log scale (default: auto, for skewed positive data)"),
    detectionLimit: choice(
      ["auto", "on", "off"],
      "take gaps to be likelier among low values (default: auto, on evidence)",
    ),
    bounds: list("limits on the fills: LOW:HIGH, or COLUMN=LOW:HIGH; either side may be empty"),
    draws: integer(1, 1000, "this many completed tables, with the uncertainty drawn in"),
    ridge: number(1e-5, 1e3, "emma, em, mixture: the ridge (default: 1e-4 for emma, else by hold-out)"),
    etaMissing: number(0, 1, "emma: how far a fill moves toward its prediction (default: 1)"),
    etaKnown: number(0, 1, "emma: the same for known cells, which above 0 are denoised, so changed (default: 0)"),
    updater: choice(["linear", "stump"], "emma: the regressor (default: linear)"),
    neighbours: integer(1, 1000, "knn, lls: how many"),
    rank: integer(1, 255, "svd: the most components (default: 63)"),
  },
  Table: {
    columns: list("the data columns: names, patterns with *, or ranges such as 3-20 or FIRST:LAST"),
    categorical: list("columns to fill with one of their own levels"),
    missing: list("further spellings of a gap, such as 0 or -999"),
    sheet: text("the worksheet, by name or number"),
    header: choice(["auto", "yes", "no"], "whether the first row holds names (default: auto)"),
    decimal: choice(["auto", "point", "comma"], "the decimal mark (default: auto)"),
    groups: text("sample groups: a sample sheet, or a pattern on column names such as '(.*)_\\d+'"),
    minKnown: text("leave features with fewer known values unfilled: a count or a share, such as 3 or 70%"),
    minKnownIn: choice(["all", "any-group", "each-group"], "where --min-known counts (default: all samples)"),
  },
  Trials: {
    subject: list("a long table: the columns that name a subject"),
    time: text("a long table: the column that names the visit"),
    visits: list("a long table: the visits in order, where their names and the rows do not tell it"),
    arm: text("the column of treatment arms"),
    reference: text("the reference arm"),
    assume: choice(assumptions, "the assumption about drop-out (default: mar)"),
    outcome: list("the outcome column; in a wide table, its visits in order"),
    delta: list("shift fills after drop-out: X for every other arm than the reference, or ARM=X"),
    keepEmpty: text("a column that marks visits which must stay empty"),
  },
  "Cuckoo search": {
    preset: choice(["paper"], "the paper's search, preprocessing and settings"),
    population: integer(1, 1e6, "the number of cuckoos"),
    generations: integer(1, 1e6, "the number of generations"),
    stall: integer(1, 1e6, "stop after this many generations without a gain (default: 100)"),
    outliers: choice(["on", "off"], "keep outlier rows out of the reference (default: on under the preset)"),
    correlationWeight: number(0, 1e6, "the weight of the fitness's correlation term (default: 1)"),
    similarityWeight: number(0, 1e6, "the weight of its similarity term (default: 3)"),
    minEggs: integer(1, 20, "preset: the fewest eggs of a cuckoo (default: 2)"),
    maxEggs: integer(1, 20, "preset: the most (default: 3)"),
    radius: number(0, 1e9, "preset: the laying radius coefficient (default: 5)"),
    survivors: number(1, 10, "preset: the most cuckoos, as a multiple of the first population (default: 1.3)"),
    clusters: integer(1, 63, "preset: k-means clusters (default: 1)"),
    motion: number(0, 100, "preset: the first flight coefficient (default: 1)"),
    motionStep: number(0, 100, "preset: its fall in each generation (default: 0.1)"),
  },
} satisfies Record<string, Record<string, Spec>>;

type Groups = typeof optionGroups;
type Specs = Groups["Method"] & Groups["Table"] & Groups["Trials"] & Groups["Cuckoo search"];
export const optionSpecs: Record<string, Spec> = Object.assign({}, ...Object.values(optionGroups));

type Settled<S> = S extends { choices: readonly (infer C)[] }
  ? C
  : S extends { kind: "integer" | "number" }
    ? number
    : S extends { kind: "list" }
      ? string[]
      : string;
type Given<S> = S extends { kind: "list" }
  ? string | number | readonly (string | number)[]
  : S extends { kind: "text" }
    ? string | number
    : Settled<S>;

export type Predictor = (inputs: number[]) => number;
/** Learns one variable from the others, all standardised. */
export type Regressor = (inputs: number[][], targets: number[]) => Predictor | Promise<Predictor>;

export interface Progress {
  phase: string;
  done: number;
  total: number;
  /** Cuckoo search: the best fitness so far. */
  fitness?: number;
}

interface LibraryOnly {
  /** Also give each fill's standard error. */
  errors?: boolean;
  updater?: "linear" | "stump" | Regressor;
  /** A pattern on the column names, or each sample's group by its name. */
  groups?: string | Record<string, string>;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Compute on this device, which is left as it was found. */
  device?: GPUDevice;
  /** Time every kernel, and put that in the report's `usage`. It slows the run. */
  profile?: boolean;
}
const libraryOnly = new Set(["errors", "signal", "onProgress", "device", "profile"]);

type Shared = Exclude<keyof Specs, keyof LibraryOnly>;
export type Options = { [K in Shared]?: Given<Specs[K]> } & LibraryOnly;
export type Settings = { [K in Shared]?: Settled<Specs[K]> } & LibraryOnly & { method: MethodName; seed: number };

export const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export function settleOne(name: string, spec: Spec, value: unknown): unknown {
  const refuse = (expected: string) => new InputError(`${flagOf(name)} takes ${expected}, not "${String(value)}"`);
  if (spec.kind === "list") {
    // Commas part the items, except inside double quotes.
    const items = Array.isArray(value) ? value : (String(value).match(/(?:"[^"]*"|[^,])+/g) ?? []);
    return items.map((item) => (Array.isArray(value) ? String(item) : item.trim().replace(/^"(.*)"$/, "$1")));
  }
  if (spec.kind === "choice") {
    const word = typeof value === "boolean" ? (value ? "on" : "off") : String(value).toLowerCase();
    if (!spec.choices.includes(word)) throw refuse(`one of ${spec.choices.join(", ")}`);
    return word;
  }
  if (!("least" in spec)) return String(value);
  const amount = value === "" ? NaN : Number(value);
  if (amount >= spec.least && amount <= spec.most && (spec.kind === "number" || Number.isInteger(amount)))
    return amount;
  const span = spec.most === Infinity ? `of at least ${spec.least}` : `from ${spec.least} to ${spec.most}`;
  throw refuse(`a ${spec.kind === "integer" ? "whole " : ""}number ${span}`);
}

const needs: [options: string, met: (settings: Settings) => unknown, what: string][] = [
  ["etaMissing etaKnown updater", (s) => s.method === "emma", "--method emma"],
  [
    "preset population generations stall outliers correlationWeight similarityWeight",
    (s) => s.method === "cuckoo",
    "--method cuckoo",
  ],
  ["minEggs maxEggs radius survivors clusters motion motionStep", (s) => s.preset, "--preset paper"],
  ["neighbours", (s) => s.method === "knn" || s.method === "lls", "--method knn or lls"],
  [
    "draws",
    (s) => /^(auto|em|mixture|downshift)$/.test(s.method),
    "a method with a probability model: auto, em, mixture or downshift",
  ],
  ["subject", (s) => s.time, "--time"],
  ["time", (s) => s.subject, "--subject"],
  ["reference assume outcome delta", (s) => s.arm, "--arm"],
  ["arm", (s) => s.subject ?? s.outcome, "--subject and --time, or a wide table's visits in --outcome"],
  ["errors", (s) => !(s.errors && s.etaKnown), "--eta-known 0"],
  ["subject", (s) => !s.etaKnown, "--eta-known 0"],
  ["keepEmpty visits", (s) => s.subject, "--subject and --time"],
  ["minKnownIn", (s) => s.minKnown && (s.groups ?? s.minKnownIn === "all"), "--min-known and --groups"],
];

/** Checks the options and gives each its one form. */
export function settle(options: Options = {}): Settings {
  const settings: Record<string, unknown> = { method: options.preset ? "cuckoo" : "auto", seed: 1 };
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || value === null) continue;
    const own = (name === "updater" && typeof value === "function") || (name === "groups" && typeof value === "object");
    if (own || libraryOnly.has(name)) settings[name] = value;
    else if (Object.hasOwn(optionSpecs, name)) settings[name] = settleOne(name, optionSpecs[name], value);
    else throw new InputError(`unknown option "${name}"`);
  }
  const settled = settings as unknown as Settings;
  for (const [names, met, what] of needs) {
    const given = names.split(" ").find((name) => name in settings);
    if (given && !met(settled)) throw new InputError(`${flagOf(given)} needs ${what}`);
  }
  if (settled.detectionLimit === "on" && !/^(auto|em|mixture)$/.test(settled.method)) {
    throw new InputError("--detection-limit needs --method auto, em or mixture");
  }
  return settled;
}
