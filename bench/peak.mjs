// Peak memory. getrusage would count the parent's too, which a child inherits.
import { readFileSync, writeSync } from "node:fs";

export const peakMegabytes = () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]) / 1000;

if (process.env.PRINT_PEAK) process.on("exit", () => writeSync(2, `peak ${peakMegabytes()}\n`));
