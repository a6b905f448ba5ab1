// How an option is declared and checked, for the shared options and for each method's own.
import { InputError } from "./errors.ts";

export type Spec = { help: string; /** The library also takes a value of this type, as it is. */ raw?: string } & (
  | { kind: "choice"; choices: readonly string[] }
  | { kind: "integer" | "number"; least: number; most: number }
  | { kind: "list" | "text" }
);

export const choice = <const C extends readonly string[]>(choices: C, help = "") =>
  ({ kind: "choice", choices, help }) as const;
export const integer = (least: number, most: number, help = "") => ({ kind: "integer", least, most, help }) as const;
export const number = (least: number, most: number, help = "") => ({ kind: "number", least, most, help }) as const;
export const list = (help = "") => ({ kind: "list", help }) as const;
export const text = (help = "") => ({ kind: "text", help }) as const;

export type Settled<S> = S extends { choices: readonly (infer C)[] }
  ? C
  : S extends { kind: "integer" | "number" }
    ? number
    : S extends { kind: "list" }
      ? string[]
      : string;

/** The checked values of some options, any of which may be absent. */
export type ValuesOf<Specs> = { [K in keyof Specs]?: Settled<Specs[K]> };

export const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export function settleOne<S extends Spec>(name: string, spec: S, value: unknown): Settled<S>;
export function settleOne(name: string, spec: Spec, value: unknown): unknown {
  const refuse = (expected: string) => new InputError(`${flagOf(name)} takes ${expected}, not "${String(value)}"`);
  if (typeof value === spec.raw) return value;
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
