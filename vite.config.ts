import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig, type Plugin } from "vite";

/** Inlines the kernels, so that no user's bundler has to find a .wasm file. */
const base64: Plugin = {
  name: "base64",
  enforce: "pre",
  load: (id) => (id.endsWith("?base64") ? `export default "${readFileSync(id.slice(0, -7), "base64")}"` : null),
};

export default defineConfig({
  plugins: [base64],
  // The app uses the library under its public name.
  resolve: { alias: { "webgpu-impute": fileURLToPath(new URL("src/index.ts", import.meta.url)) } },
  worker: { format: "es", plugins: () => [base64] },
});
