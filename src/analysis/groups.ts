// Sample groups in proteomics and metabolomics: on/off features, and features with too few known values.
import { InputError } from "../errors.ts";
import { quantile, range } from "../math/statistics.ts";
import { roundFill } from "../math/rounding.ts";
import type { PlanOptions } from "../plan/options.ts";
import { Random } from "../random.ts";
import { leaveEmpty } from "../study/changes.ts";
import { rowNamer, type Study } from "../study/study.ts";
import { levelKey } from "../table/cells.ts";
import { type Filled, forEachFill, valueAt } from "../table/frame.ts";
import { compilePattern, looseName } from "../table/select.ts";
import { parseNumber, spellsGap } from "../table/table.ts";
import { listSome, plural } from "../wording.ts";

export interface GroupsReport {
  /** Features that are seen in one group and never in another. */
  onOff?: { name: string; off: string[] }[];
  /** Features that --min-known left unfilled. */
  tooFewKnown?: string[];
}

/** A low fill is this quantile of its sample's known values. */
const LOW_QUANTILE = 0.01;

/** Each sample's value of a label that the file has: a column, a label row, or one of AnnData's obs. */
function labelsNamed({ cells, frame, labels, spread }: Study, name: string) {
  const { names, hints, rows, text } = cells.table;
  const tidy = (texts: string[]) => texts.map((label) => (spellsGap(label) ? undefined : label.trim()));
  const column = names.indexOf(name);
  const labelRow = labels.find(([first]) => looseName(first.replace(/^#/, "")) === looseName(name.replace(/^#/, "")));
  if (labelRow) return { inRows: false, labels: tidy(frame.features.map((feature) => labelRow[feature.column])) };
  if (column >= 0)
    return { inRows: !spread, labels: tidy((spread?.sampleRows ?? range(rows)).map((row) => text(row, column))) };
  return hints.rowLabels?.has(name) ? { inRows: true, labels: tidy(hints.rowLabels.get(name)!) } : undefined;
}

/** Each sample's group, or undefined. What the groups match outweighs the plan's guess at where the samples are. */
function assignGroups(study: Study, rowNames: string[], groups: PlanOptions["groups"]) {
  const columnNames = study.frame.features.map(({ name }) => name);
  const planned = study.plan.samples === "rows";
  if (groups === undefined) return { inRows: planned, labels: (planned ? rowNames : columnNames).map(() => "all") };
  const named = typeof groups === "string" && labelsNamed(study, groups);
  if (named) return named;
  let labelOf: (name: string) => string | undefined;
  if (typeof groups === "string") {
    const pattern = compilePattern(groups);
    labelOf = (name) => pattern.exec(name)?.slice(0, 2).at(-1);
  } else {
    const sheet = new Map(Object.entries(groups).map(([sample, group]) => [looseName(sample), String(group)]));
    // Tools put a prefix such as "LFQ intensity", or a folder, before a sample's name.
    const endings = (name: string) => [
      name,
      ...Array.from(name.matchAll(/[ \\/.]/g), ({ index }) => name.slice(index + 1)),
    ];
    labelOf = (name) =>
      endings(looseName(name))
        .flatMap((end) => [end, end.replace(/\.(raw|d|mzml)$/, "")])
        .map((end) => sheet.get(end))
        .find(Boolean);
  }
  const [byColumn, byRow] = [
    columnNames.map(labelOf),
    typeof groups === "string" && !planned ? [] : rowNames.map(labelOf),
  ];
  const inRows = byRow.some(Boolean) && (planned || !byColumn.some(Boolean));
  if (!inRows && !byColumn.some(Boolean)) {
    throw new InputError(
      `--groups${typeof groups === "string" ? ` "${groups}" is no file or label, and as a pattern it` : ": the sheet"} matches no sample; they are ${listSome(planned ? rowNames : columnNames)}`,
    );
  }
  return { inRows, labels: inRows ? byRow : byColumn };
}

function parseMinimum(text: string): (samples: number) => number {
  const amount = parseNumber(text.replace(/%$/, ""));
  const share = text.endsWith("%") ? amount / 100 : amount < 1 ? amount : undefined;
  if (!(amount >= 0) || (share === undefined ? !Number.isInteger(amount) : share > 1))
    throw new InputError(`--min-known takes a count or a share, such as 3 or 70%, not "${text}"`);
  return (samples) => (share === undefined ? amount : Math.ceil(share * samples - 1e-9));
}

export function prepareGroups(study: Study, settings: PlanOptions & { seed: number }) {
  const { frame } = study;
  const rowNames = range(frame.rows).map(rowNamer(study));
  const columnNames = frame.features.map(({ name }) => name);
  const { inRows, labels } = assignGroups(study, rowNames, settings.groups);
  const [sampleNames, featureNames] = inRows ? [rowNames, columnNames] : [columnNames, rowNames];
  const at = (feature: number, sample: number) =>
    inRows ? valueAt(frame, sample, feature) : valueAt(frame, feature, sample);
  const keys = labels.map((label) => label && levelKey(label));
  const groups = [...new Set(keys)].filter(Boolean).map((key) => ({
    name: labels[keys.indexOf(key)]!,
    samples: range(keys.length).filter((sample) => keys[sample] === key),
  }));
  if (settings.groups && (groups.length < 2 || groups.every(({ samples }) => samples.length < 2))) {
    throw new InputError(
      `--groups needs two or more groups with replicates, and found ${listSome(groups.map(({ name }) => name))}`,
    );
  }

  const minimum = parseMinimum(settings.minKnown ?? "0");
  if (minimum(sampleNames.length) > sampleNames.length)
    throw new InputError(
      `--min-known ${settings.minKnown} is more than the ${sampleNames.length} samples; a share is written ${settings.minKnown}%`,
    );
  const tooFew = new Set<number>();
  const off = new Map<number, { groups: typeof groups; least: number }>();
  featureNames.forEach((_, feature) => {
    const known = sampleNames.map((__, sample) => at(feature, sample)).filter(Number.isFinite);
    const counts = groups.map(({ samples }) => samples.filter((sample) => Number.isFinite(at(feature, sample))).length);
    const met = groups.map(({ samples }, g) => counts[g] >= minimum(samples.length));
    const enough = {
      all: known.length >= minimum(sampleNames.length),
      "any-group": met.some(Boolean),
      "each-group": met.every(Boolean),
    };
    if (!enough[settings.minKnownIn ?? "all"]) return void tooFew.add(feature);
    const absent = groups.filter(({ samples }, g) => counts[g] === 0 && samples.length >= 2);
    const seen = groups.some(({ samples }, g) => counts[g] >= Math.max(2, samples.length / 2));
    if (seen && absent.length > 0) off.set(feature, { groups: absent, least: quantile(known, 0) });
  });

  function adjust(filled: Filled, session: { warn(message: string): void }, rounded: boolean): GroupsReport {
    const ungrouped = sampleNames.filter((_, sample) => !keys[sample]);
    if (ungrouped.length > 0) session.warn(`In no group: ${listSome(ungrouped)}.`);
    const random = new Random(settings.seed, "on/off");
    const floors = sampleNames.map((_, sample) => {
      const known = off.size > 0 ? featureNames.map((__, feature) => at(feature, sample)).filter(Number.isFinite) : [];
      const low = quantile(known, LOW_QUANTILE);
      return { low, width: (quantile(known, 5 * LOW_QUANTILE) - low) / 2 };
    });
    forEachFill(filled, (index, row, column) => {
      const [feature, sample] = inRows ? [column, row] : [row, column];
      if (tooFew.has(feature)) leaveEmpty(filled, index);
      const found = off.get(feature);
      const { low, width } = floors[sample];
      if (!found?.groups.some(({ samples }) => samples.includes(sample)) || Number.isNaN(low + filled.values[index]))
        return;
      const target = Math.min(low, found.least);
      if (filled.values[index] <= target) return;
      const settle = (value: number) => (rounded ? roundFill(value, width) : value);
      // Positive values get relative noise, and so stay positive.
      const noisy = (z: number) => (target > 0 ? target * (1 + width / low) ** z : target + width * z);
      filled.values[index] = settle(target);
      if (filled.errors) filled.errors[index] = width;
      for (const draw of filled.draws ?? []) draw[index] = settle(noisy(random.normal()));
    });
    const tooFewKnown = [...tooFew].map((feature) => featureNames[feature]);
    if (tooFew.size > 0)
      session.warn(
        `${plural(tooFew.size, "feature has", "features have")} too few known values, and stayed unfilled: ${listSome(tooFewKnown)}.`,
      );
    const onOff = [...off].map(([feature, found]) => ({
      name: featureNames[feature],
      off: found.groups.map(({ name }) => name),
    }));
    return { onOff: settings.groups ? onOff : undefined, tooFewKnown };
  }

  return { outOfFit: inRows ? new Set<number>() : tooFew, adjust };
}
