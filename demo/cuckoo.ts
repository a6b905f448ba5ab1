import type { Options, Progress } from "webgpu-impute";
import { byId, showFigures } from "./dom.ts";
import { describeBackend, runTask, tasks } from "./tasks.ts";

const valueOf = (id: string) => byId<HTMLInputElement>(id).value;
const population = () => Number((10 ** Number(valueOf("population"))).toPrecision(2));

function showPopulation(): void {
  byId("size").textContent = byId("population").ariaValueText = population().toLocaleString("en");
}
byId("population").addEventListener("input", showPopulation);
showPopulation();

const showFitness = (history: number[]) =>
  showFigures("fitness", ({ progressFigure }) => [
    progressFigure("Fitness", "The best cuckoo so far; lower is better.", "generation", history, { label: "fitness" }),
  ]);

byId("start").addEventListener("click", async () => {
  const options = {
    population: population(),
    generations: Number(valueOf("generations")),
    preset: valueOf("preset") || undefined,
    backend: valueOf("backend"),
  } as Options;
  const history: number[] = [];
  let drawing: Promise<unknown> | undefined;
  const watch = ({ fitness }: Progress) => {
    if (fitness !== undefined && history.push(fitness))
      drawing ??= showFitness(history).then(() => (drawing = undefined));
  };
  byId("accuracy").replaceChildren();
  const result = await runTask({ start: ["start"] }, (onProgress) => tasks().search(options, onProgress), watch);
  if (!result) return;
  const { report, errors } = result;
  const rate = Math.round(report.evaluations! / report.seconds).toLocaleString("en");
  byId("status").textContent =
    `${describeBackend(report)} Fitness ${report.fitness!.toPrecision(4)}, at ${rate} evaluations a second.`;
  await drawing;
  await showFitness(report.fitnessByGeneration!);
  const bars = Object.entries(errors).map(([name, value]) => ({ name, value, marked: name === "cuckoo" }));
  await showFigures("accuracy", ({ barFigure }) => [
    barFigure("Distance from the truth", "The fittest cuckoo is not the truth: em usually comes nearer.", "RMSE", bars),
  ]);
});
