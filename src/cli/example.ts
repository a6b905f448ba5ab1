import { InputError } from "../errors.ts";
import { exampleFile, type ExampleName, exampleNames } from "../examples.ts";
import { Outputs } from "./outputs.ts";

export async function exampleCommand(name: string, { output = "-" }: { output?: string }): Promise<void> {
  if (!exampleNames.includes(name as ExampleName)) throw new InputError(`the examples are ${exampleNames.join(", ")}`);
  const outputs = new Outputs([], [output]);
  await outputs.write(output, [exampleFile(name as ExampleName).bytes]);
  await outputs.commit();
}
