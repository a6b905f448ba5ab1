import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll } from "vitest";
import { generateMatrix, imputeFile } from "../../src/index.ts";
import { nested } from "./oracle.ts";

export const CLI = resolve("dist/node/cli.js");
export const bytesOf = (text) => new TextEncoder().encode(text);
export const textOf = (bytes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
export const cellsOf = (text, delimiter = "\t") =>
  text
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(delimiter));

export async function fillText(text, options = {}, name = "table.txt") {
  const result = await imputeFile({ name, bytes: bytesOf(text) }, options);
  return { ...result, text: textOf(result.bytes) };
}

export function matrixText(rows, columns, options = {}) {
  const body = nested(generateMatrix(rows, columns, options)).map((row, i) => [
    `g${i}`,
    ...row.map((value) => (Number.isNaN(value) ? "NA" : value.toFixed(3))),
  ]);
  return [["id", ...body[0].slice(1).map((_, j) => `s${j}`)], ...body].map((row) => `${row.join("\t")}\n`).join("");
}

/** A scratch folder for one test file, and the built command run inside it. */
export function workspace() {
  const folder = mkdtempSync(join(tmpdir(), "webgpu-impute-test-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name) => join(folder, name);
  const spawn = (program, args, options = {}) =>
    spawnSync(program, args, { cwd: folder, encoding: "utf8", maxBuffer: 2 ** 28, ...options });
  return {
    folder,
    path,
    spawn,
    write: (name, content) => writeFileSync(path(name), content),
    read: (name) => readFileSync(path(name), "utf8"),
    run: (line, options = {}) => spawn(process.execPath, [CLI, ...line.split(" ")], options),
  };
}
