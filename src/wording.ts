// Numbers and lists in messages.

export const withCommas = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");
export const short = (value: number, digits = 3): string => String(Number(value.toPrecision(digits)));

export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${withCommas(count)} ${count === 1 ? one : many}`;

/** "a, b and 5 more". */
export function listSome(names: string[], most = 5): string {
  const shown = names
    .slice(0, most)
    .map((name) => name || "(unnamed)")
    .join(", ");
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

/** "a, b or c". */
export const listAll = (names: string[], last = "or"): string =>
  names.length > 1 ? `${names.slice(0, -1).join(", ")} ${last} ${names.at(-1)}` : names.join("");

/** For a POSIX shell: nothing inside single quotes is ever run. */
export const shellWord = (word: string): string =>
  /^[\w./:=,%+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
