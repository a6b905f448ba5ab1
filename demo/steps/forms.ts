// The forms. Each writes straight into one set of options, under the library's own names.
import { optionGroups, type Overview } from "webgpu-impute";
import { byId, element, field, select } from "../dom.ts";

export type Chosen = Record<string, string | string[] | undefined>;
type Control = HTMLInputElement | HTMLSelectElement;

const specs: Record<string, { help: string; choices?: readonly string[] }> = Object.assign(
  {},
  ...Object.values(optionGroups),
);
const words = (name: string) =>
  name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/^./, (letter) => letter.toUpperCase());

function bind(control: Control, chosen: Chosen, name: string, changed?: () => void): Control {
  control.name = name;
  control.addEventListener("change", () => {
    chosen[name] = control.value || undefined;
    changed?.();
  });
  return control;
}

export function optionFields(names: string[], chosen: Chosen, changed?: () => void): HTMLElement[] {
  return names.map((name) => {
    const { help, choices } = specs[name];
    const value = String(chosen[name] ?? "");
    const control: Control = choices
      ? select(
          [
            ["", choices.includes("auto") ? "automatic" : "default"],
            ...choices.filter((each) => each !== "auto").map((each) => [each, each] as const),
          ],
          value,
        )
      : element("input", { value });
    return field(words(name), bind(control, chosen, name, changed), help);
  });
}

export const TRIAL_OPTIONS = ["outcome", "baseline", "covariates", "assume", "delta", "responder"];

const MOST_LISTED = 300;

/** Runs of columns by number, which no column's name can be mistaken for. */
function asRanges(numbers: number[]): string | undefined {
  const starts = numbers.filter((number, i) => numbers[i - 1] !== number - 1);
  const ends = numbers.filter((number, i) => numbers[i + 1] !== number + 1);
  return starts.map((start, i) => `${start}-${ends[i]}`).join(",") || undefined;
}

export function showRoles({ roles }: Overview, chosen: Chosen, changed: () => void): void {
  const current = roles.map(({ role }) => (role === "id" || role === "annotation" ? "" : role));
  const count = (role: string) => current.filter((each) => each === role).length;
  byId("roles-summary").textContent =
    `Columns: ${count("number")} of numbers, ${count("category")} of categories, ${count("")} left as they are`;
  const fields = roles.slice(0, MOST_LISTED).map(({ name, role }, column) => {
    const control = select(
      [
        ["number", "Numbers"],
        ["category", "Categories"],
        ["", role === "id" ? "Id: leave as it is" : "Leave as it is"],
      ],
      current[column],
    );
    control.name = `role ${column}`;
    control.addEventListener("change", () => {
      const numbersOf = (keep: (each: string) => boolean) =>
        asRanges(current.flatMap((each, j) => (keep(j === column ? control.value : each) ? j + 1 : [])));
      Object.assign(chosen, { columns: numbersOf(Boolean), categorical: numbersOf((each) => each === "category") });
      changed();
    });
    return field(name || "(unnamed)", control);
  });
  const more =
    roles.length > MOST_LISTED
      ? [element("p", {}, `${roles.length - MOST_LISTED} more: choose among them with Columns, under Reading options.`)]
      : [];
  byId("roles").replaceChildren(...fields, ...more);
}

export function showDesign(
  { roles }: Overview,
  chosen: Chosen,
  changed: () => void,
  sheetChosen: (sheet: File) => void,
): void {
  const columns = [["", "none"] as const, ...roles.slice(0, MOST_LISTED).map(({ name }) => [name, name] as const)];
  const columnField = (label: string, name: string) =>
    field(label, bind(select(columns, chosen[name] as string), chosen, name, changed));
  const subjects = [0, 1].map((i) => Object.assign(select(columns, chosen.subject?.[i]), { name: `subject ${i}` }));
  for (const control of subjects) {
    control.addEventListener("change", () => {
      const names = subjects.map(({ value }) => value).filter(Boolean);
      chosen.subject = names.length > 0 ? names : undefined;
      changed();
    });
  }
  const arms = roles.find(({ name }) => name === chosen.arm)?.levels ?? [];
  const reference = field(
    "Reference arm",
    bind(
      select([["", "choose"], ...arms.map((arm) => [arm, arm] as const)], chosen.reference as string),
      chosen,
      "reference",
    ),
  );
  const sheet = element("input", {
    type: "file",
    name: "sample sheet",
    onchange: () => sheet.files?.[0] && sheetChosen(sheet.files[0]),
  });
  const group = (title: string, ...fields: HTMLElement[]) => [
    element("h3", {}, title),
    element("div", { className: "fields" }, ...fields),
  ];
  byId("design").replaceChildren(
    ...group(
      "A long table, with a row for each visit",
      field("Subject", subjects[0]),
      field("…together with", subjects[1]),
      columnField("Time", "time"),
      ...optionFields(["visits", "where", "windows"], chosen, changed),
      columnField("Arm", "arm"),
      ...(chosen.arm ? [reference, ...optionFields(TRIAL_OPTIONS, chosen)] : []),
    ),
    ...group(
      "Sample groups",
      ...optionFields(["groups"], chosen),
      field("…or a sample sheet", sheet),
      ...optionFields(["minKnown", "minKnownIn"], chosen),
    ),
  );
}
