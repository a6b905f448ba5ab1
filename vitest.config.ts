import { defineConfig, mergeConfig } from "vitest/config";
import base from "./vite.config.ts";

export default mergeConfig(
  base,
  defineConfig({
    test: {
      // Dawn does not survive being loaded into worker threads.
      pool: "forks",
      server: { deps: { inline: ["hyparquet"] } },
      maxWorkers: 2,
      testTimeout: 300_000,
      hookTimeout: 300_000,
      include: ["**/*.test.ts"],
    },
  }),
);
