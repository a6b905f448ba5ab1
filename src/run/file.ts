// From a file to its completed copy, in memory.
import { InputError } from "../errors.ts";
import type { Document } from "../formats/document.ts";
import {
  conversion,
  extensionOf,
  leftBehind,
  type OpenFile,
  wrap,
  writeDocument,
  writeDraws,
} from "../formats/index.ts";
import type { Settings } from "../options.ts";
import type { Chunks } from "../platform/types.ts";
import type { Changes } from "../table/changes.ts";
import type { Outcome } from "./table.ts";

export interface Names {
  input: string;
  output: string;
  errors?: string;
}

export const stacks = ({ draws = 0 }: Settings): boolean => draws > 1;

/** Checks the outputs' names before any work is done, and returns what turns an outcome into their bytes. */
export function planOutputs(file: OpenFile, document: Document, names: Names, settings: Settings) {
  const delimiterFor = (name: string) => conversion(file, document, names.input, name);
  const delimiter = delimiterFor(names.output);
  if (names.errors) delimiterFor(names.errors);
  if (stacks(settings) && !delimiter && !document.delimiter && !/^(|txt|tsv)$/.test(extensionOf(names.output))) {
    throw new InputError(`${document.format} cannot hold stacked draws: name a .csv or .tsv output, or use --draws 1`);
  }
  const write = (changes: Changes, name: string) =>
    wrap(writeDocument(document, changes, delimiterFor(name)), name, delimiterFor(name) ? undefined : file.utf16);
  return ({ changes, errors, draws, report }: Outcome): { output: Chunks; errors?: Chunks } => {
    if (delimiter || stacks(settings)) report.warnings.push(...leftBehind(document));
    const output = stacks(settings)
      ? wrap(writeDraws(document, draws!, delimiter), names.output)
      : write(draws?.[0] ?? changes, names.output);
    return { output, errors: errors && write(errors, names.errors ?? names.output) };
  };
}
