import { fstatSync, writeSync } from "node:fs";
import type { Progress } from "../options.ts";
import { trialTables } from "../report/trial.ts";
import { alignColumns, summaryLines } from "../report/words.ts";
import { withCommas } from "../wording.ts";
import type { Report } from "../run/report.ts";

let shownAt = performance.now();
let showing = false;

/** Names from a file must not reach the terminal as control codes. */
export const harmless = (line: string): string => line.replace(/\p{Cc}/gu, " ");

export function say(...lines: string[]): void {
  const text = `${showing ? "\r\x1b[K" : ""}${lines.map((line) => `${harmless(line)}\n`).join("")}`;
  showing = false;
  try {
    // Directly: setting up process.stderr takes longer than a small job.
    writeSync(2, text);
  } catch {
    // Nobody is listening.
  }
}

export function showProgress({ phase, done, total }: Progress): void {
  if (performance.now() - shownAt < 200) return;
  shownAt = performance.now();
  if (!fstatSync(2).isCharacterDevice() || !process.stderr.isTTY) return;
  showing = true;
  const amount = total > 1 ? ` ${withCommas(done)}/${withCommas(total)}` : done > 1 ? ` ${withCommas(done)}` : "";
  process.stderr.write(`\r\x1b[K${harmless(phase)}${amount}`);
}

export function summarise(opening: string, report: Report, quiet = false): void {
  const { method, backend, adapter, seconds, trial, warnings } = report;
  const lines = [
    `${opening} with ${method} on the ${backend.toUpperCase()} (${adapter}) in ${seconds.toFixed(2)} s.`,
    ...summaryLines(report),
  ];
  for (const { caption, rows } of trial ? trialTables(trial) : [])
    lines.push(`${caption}:`, ...alignColumns(rows, 2).map((line) => `  ${line}`));
  say(...(quiet ? [] : lines), ...warnings.map((warning) => `Warning: ${warning}`));
}
