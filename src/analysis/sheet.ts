import { InputError } from "../errors.ts";
import { sourceOf } from "../formats/document.ts";
import { openFile } from "../formats/index.ts";
import { choosers } from "../plan/sheets.ts";
import { range } from "../math/statistics.ts";

/** A sample sheet of any supported format, as the `groups` option takes it. Without telling names, its first two columns count. */
export async function readSampleSheet(bytes: Uint8Array): Promise<Record<string, string>> {
  const { table } = await (await openFile(sourceOf(bytes), { header: "yes", choose: choosers })).whole();
  const find = (pattern: RegExp) => table.names.findIndex((name) => pattern.test(name.trim()));
  const named = find(/^(group|condition|class|treatment|genotype|phenotype)s?$/i);
  const sample = Math.max(find(/^(sample|label|run|file|column|name)[\W_]?(id|name)?s?$/i), named === 0 ? 1 : 0);
  const group = named >= 0 ? named : sample + 1;
  if (group >= table.names.length)
    throw new InputError("a sample sheet needs a column of samples and a column of groups");
  // The header counts too, in case it is the first sample of a sheet without one.
  const pairs = [
    [table.names[sample], table.names[group]],
    ...range(table.rows).map((row) => [table.text(row, sample), table.text(row, group)]),
  ];
  const groups = new Map<string, string>();
  for (const [name, own] of pairs.map((pair) => pair.map((text) => text.trim()))) {
    if ((groups.get(name) ?? own) !== own) throw new InputError(`the sample sheet puts "${name}" in two groups`);
    groups.set(name, own);
  }
  return Object.fromEntries(groups);
}
