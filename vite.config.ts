import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig, type Plugin } from "vite";

/** Inlines the kernels, so that no user's bundler has to find a .wasm file. */
const base64: Plugin = {
  name: "base64",
  enforce: "pre",
  load: (id) => (id.endsWith("?base64") ? `export default "${readFileSync(id.slice(0, -7), "base64")}"` : null),
};

/** On a damaged page hyparquet's run-length decoder can loop for ever. This gives it the bound that it lacks. */
const boundedRuns: Plugin = {
  name: "bounded-runs",
  transform(code, id) {
    if (!id.endsWith("hyparquet/src/encoding.js")) return null;
    const line = "const header = readVarInt(reader)";
    if (!code.includes(line)) throw new Error("hyparquet has changed: see whether it still needs boundedRuns");
    const guard =
      "if (!(reader.offset > 0) || header < 0 || header >>> 1 > output.length + 1024) throw new Error('a run overshoots its page')";
    return { code: code.replace(line, `${line}; ${guard}`), map: null };
  },
};

export default defineConfig({
  plugins: [base64, boundedRuns],
  // The app uses the library under its public name.
  resolve: { alias: { "webgpu-impute": fileURLToPath(new URL("src/index.ts", import.meta.url)) } },
  worker: { format: "es", plugins: () => [base64, boundedRuns] },
});
