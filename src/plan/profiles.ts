// The exports of known programs, by their own column names. In these patterns a space stands for any punctuation,
// since R and spreadsheets respell it. docs/files.md lists what each was checked against.
import { range } from "../math/statistics.ts";

export interface Profile {
  tool: string;
  /** Each must match a column. */
  marks: string[];
  /** Families of sample columns, the preferred first. */
  data?: string[];
  /** Or the samples are the columns of numbers after the last one that matches this. */
  after?: string;
  /** Never a sample, whatever else it matches. */
  not?: string;
  /** Or it is long. The first way whose value is there counts, with those of its feature and sample columns that are. */
  long?: { value: string; feature: string; sample: string[] }[];
  /** A sample may be measured more than once under one name. */
  reruns?: boolean;
  /** It writes 0 where it has no intensity. */
  zeros?: boolean;
  spellings?: string[];
}

const MAXQUANT = {
  tool: "MaxQuant",
  data: [
    "ratio [hm] [lm] normalized .+",
    "ratio [hm] [lm] .+",
    "reporter intensity corrected \\d.*",
    "reporter intensity \\d.*",
    "reporter intensity not corrected \\d.*",
    "lfq intensity .+",
    "intensity .+",
    "ibaq .+",
  ],
  // Totals, statistics of ratios, and a site's forms by their number of modifications, which its sum covers.
  not: ".*___\\d|(intensity|ibaq) ([lmh]|peptides)|ratio . . (normalized|(variability|count|iso count|type|shift|unmod|localized|nmods).*)",
  zeros: true,
};
const DIANN_NOTES =
  "protein (group|ids|names)|genes|first protein description|n (proteotypic )?sequences|proteotypic|(stripped|modified) sequence|precursor (charge|id)";
const RUN = ["r file ?name", "r label", "r raw file name"];

const profiles: Profile[] = [
  {
    tool: "Olink",
    marks: ["olink ?id"],
    long: ["npx", "quantified value"].map((value) => ({ value, feature: "olink ?id", sample: ["sample ?id"] })),
    reruns: true,
  },
  {
    tool: "DIA-NN",
    marks: ["precursor id"],
    long: ["precursor normalised", "precursor quantity"].map((value) => ({
      value,
      feature: "precursor id",
      sample: ["run|channel", "file name"],
    })),
    zeros: true,
  },
  {
    tool: "Spectronaut",
    marks: [RUN.join("|")],
    long: [
      {
        value: "f (normalized)?peakarea",
        feature: "eg (modifiedsequence|precursorid)|fg charge|f (frgion|charge|frglosstype)",
      },
      { value: "eg totalquantity.*|fg quantity", feature: "eg (modifiedsequence|precursorid)|fg charge" },
      { value: "pep quantity", feature: "pep (strippedsequence|groupingkey)" },
      { value: "pg quantity", feature: "pg protein(groups|accessions)" },
    ].map((way) => ({ ...way, sample: RUN })),
    zeros: true,
    spellings: ["Filtered"],
  },
  {
    tool: "MSstats",
    marks: ["protein ?(name)?", "(original)?run"],
    long: [
      {
        value: "intensity",
        feature:
          "protein ?(name)?|peptide ?(modified)?sequence|(precursor|product)?charge|fragmention|isotopelabeltype|feature|label",
      },
      { value: "logintensities|abundance", feature: "protein|label" },
    ].map((way) => ({ ...way, sample: ["originalrun", "run|channel"] })),
  },
  {
    ...MAXQUANT,
    marks: ["(majority )?protein ids|leading razor protein|localization prob|reverse|decoy|(potential )?contaminant"],
  },
  { ...MAXQUANT, marks: ["lfq intensity .+"] },
  { tool: "TMT-Integrator", marks: ["index", "referenceintensity"], after: "referenceintensity", not: "refd?int .*" },
  {
    tool: "FragPipe",
    marks: ["protein id", ".+ spectral count|entry name"],
    data: [".+ maxlfq intensity", ".+ razor intensity", ".+ intensity", ".+ abundance"],
    not: ".+ (unique|total) intensity",
    zeros: true,
  },
  {
    tool: "Proteome Discoverer",
    marks: ["(master protein )?accessions?|(annotated )?sequence"],
    data: ["abundances normalized f\\d.*", "abundance f\\d.*", "abundances scaled f\\d.*", "abundances grouped .+"],
    not: "abundances grouped (cv|count).*",
    zeros: true,
  },
  {
    tool: "Spectronaut",
    marks: ["(pg|pep|eg) .+"],
    data: [".+ eg totalquantity.*", ".+ pep quantity", ".+ pg quantity", ".+ pg ms2quantity", ".+ pg ms1quantity"],
    zeros: true,
    spellings: ["Filtered"],
  },
  { tool: "DIA-NN", marks: ["protein group|n proteotypic sequences"], after: DIANN_NOTES, zeros: true },
];

/** What a profile finds among a table's names. */
export interface Recognised extends Profile {
  samples?: number[];
  layout?: { feature: number[]; sample: number[]; value: number };
}

/** Telling columns come first or last in a very wide table. */
const ENDS = 300;

export function recognise(names: string[]): Recognised | undefined {
  const all = range(names.length);
  const ends = all.filter((j) => j < ENDS || j >= names.length - ENDS);
  const matching = (source: string, among = all) => {
    const pattern = new RegExp(`^\\W*(${source.replaceAll(" ?", "[\\W_]*").replaceAll(" ", "[\\W_]+")})\\W*$`, "i");
    return among.filter((j) => pattern.test(names[j]));
  };
  const firstOf = (sources: string[], among = all) =>
    sources.map((source) => matching(source, among)).find(({ length }) => length > 0);
  // A plain matrix's names are a series, and this spares it the patterns.
  if (
    new Set(ends.map((j) => names[j].replace(/\d+/g, ""))).size < 3 &&
    !/lfq/i.test(names.at(-1)!) &&
    !/^(protein|pg)/i.test(names[0])
  )
    return undefined;
  for (const profile of profiles) {
    if (!profile.marks.every((mark) => matching(mark, ends).length > 0)) continue;
    for (const way of profile.long ?? []) {
      const [[value], feature, sample] = [matching(way.value), matching(way.feature), firstOf(way.sample)];
      if (value !== undefined && feature.length > 0 && sample)
        return { ...profile, layout: { feature, sample, value } };
    }
    const barred = new Set(profile.not ? matching(profile.not) : []);
    const open = all.filter((j) => !barred.has(j) && names[j] !== "");
    const last = profile.after ? matching(profile.after).at(-1)! : Infinity;
    const samples = firstOf(profile.data ?? [], open) ?? open.filter((j) => j > last);
    if (samples.length > 0) return { ...profile, samples };
  }
  return undefined;
}
