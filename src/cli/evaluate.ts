import { type EvaluateOptions, evaluateTable } from "../evaluate/evaluate.ts";
import { alignColumns } from "../report/words.ts";
import { about, openInput } from "./input.ts";
import { Outputs } from "./outputs.ts";
import { say, showProgress } from "./terminal.ts";

export function evaluateCommand(
  path: string,
  { output, report = output, ...options }: EvaluateOptions & { output?: string; report?: string },
): Promise<void> {
  const outputs = new Outputs([path], [report]);
  const { sheet, layer, header, decimal, memory } = options;
  return about(path, async () => {
    const { table } = await (await openInput(path, { sheet, layer, header, decimal, memory })).whole();
    const evaluation = await evaluateTable(table, { ...options, onProgress: showProgress });
    const rows = evaluation.results.map(({ mask, rate, method, nrmse, bias, agreement, seconds }) => [
      mask,
      String(rate),
      method,
      ...[nrmse, bias, agreement].map((value) => value.toFixed(4)),
      seconds.toFixed(2),
    ]);
    const unit =
      evaluation.unit === "table" ? "" : " The columns differ in unit, so errors are pooled in each one's deviations.";
    say(
      `Means of ${evaluation.repeats} repeats, the best first.${unit}`,
      ...evaluation.warnings.map((warning) => `Warning: ${warning}`),
    );
    if (report !== "-")
      console.log(
        alignColumns([["mask", "rate", "method", "NRMSE", "bias", "agreement", "seconds"], ...rows], 3).join("\n"),
      );
    if (report) await outputs.write(report, `${JSON.stringify(evaluation, null, 2)}\n`);
    await outputs.commit();
  });
}
