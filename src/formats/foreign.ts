// Formats that are not read here, each with the way round.
import { InputError } from "../errors.ts";

const viaR = (call: string) => `in R, write.csv(${call}, "data.csv", row.names = FALSE)`;
const UNPACK = "unpack it first";

const FOREIGN: [start: RegExp, what: string, advice: string][] = [
  [/^\xd0\xcf.\xe0\xa1\xb1/, "an old .xls workbook, or a workbook with a password", "save it as .xlsx, without one"],
  [/^BZh\d1AY/, "packed with bzip2", UNPACK],
  [/^\xfd7zXZ/, "packed with xz", UNPACK],
  [/^\x28\xb5\x2f\xfd/, "packed with zstd", UNPACK],
  [/^(7z\xbc\xaf|Rar!)|^[^]{257}ustar/, "an archive", UNPACK],
  [/^[^]{12}\xc2\xea\x81[`c]/, "a SAS data set", `export it as CSV, or ${viaR("haven::read_sas(FILE)")}`],
  [/^HEADER RECORD\*{7}LIB/, "a SAS transport file", `export it as CSV, or ${viaR("haven::read_xpt(FILE)")}`],
  [/^\$FL[23]|^[^]{20,60}SPSS PORT FILE/, "an SPSS file", `save it as CSV, or ${viaR("haven::read_spss(FILE)")}`],
  [
    /^<stata_dta>|^[f-s][^\t-\xff]{2}[^\t-\xff]/,
    "a Stata file",
    `use Stata's export delimited, or ${viaR("haven::read_dta(FILE)")}`,
  ],
  [/^RD[XAB][23]\n/, "an R workspace (.RData)", "in R, load() it and write.csv() the table"],
  [/^[XB]\n[^\t-\xff]{3}|^A\n[23]\n\d{6}\n/, "an R object (.rds)", 'in R, write.csv(readRDS(FILE), "data.csv")'],
  [
    /^(\xef\xbb\xbf)?\s*(COM\t.*\s+)*MTD\t/,
    "an mzTab file",
    "save one section (its PRH and PRT lines, or SMH and SML) as a table of its own",
  ],
  [/^\^(DATABASE|SERIES|DATASET|PLATFORM|SAMPLE) ?=/i, "a GEO SOFT file", "use the same study's series matrix file"],
  [/^ARROW1/, "an Arrow or Feather file", "save it as Parquet"],
  [/^MATLAB \d/, "a MATLAB file", "export it with writematrix or writetable"],
  [/^%%MatrixMarket/, "a Matrix Market file", "save it as .h5ad, or dense as CSV"],
  [/^SQLite format 3/, "an SQLite database", "export its table as CSV"],
  [/^(\xef\xbb\xbf)?\s*<(\?xml|!doctype html|html)/i, "XML or HTML", "export its table as CSV"],
];

/** `head` is the start of the content. */
export function refuseForeign(head: Uint8Array): void {
  const start = String.fromCharCode(...head.subarray(0, 2000));
  const [, what, advice] = FOREIGN.find(([pattern]) => pattern.test(start)) ?? [];
  if (what) throw new InputError(`this file is ${what}, which is not read here: ${advice}`);
}
