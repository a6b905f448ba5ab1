import { plots } from "webgpu-impute";

type Plots = Awaited<ReturnType<typeof plots>>;

export const byId = <E extends HTMLElement = HTMLElement>(id: string): E => document.getElementById(id) as E;

/** Children that are strings become text, so nothing from a file is ever markup. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: Partial<HTMLElementTagNameMap[K]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag);
  Object.assign(made as object, properties);
  made.append(...children);
  return made;
}

export function select(choices: (readonly [value: string, label: string])[], value = ""): HTMLSelectElement {
  const made = document.createElement("select");
  for (const [own, label] of choices) made.add(new Option(label, own, false, own === value));
  return made;
}

export const field = (label: string, control: HTMLElement, help?: string): HTMLLabelElement =>
  element("label", {}, label, control, ...(help ? [element("small", {}, help)] : []));

export function showError(id: string, error?: unknown): void {
  Object.assign(byId(id), {
    hidden: !error,
    textContent: error instanceof Error ? error.message : String(error ?? ""),
  });
}

export async function showFigures(
  id: string,
  choose: (library: Plots) => ReturnType<Plots["gapFigures"]>,
): Promise<void> {
  const library = await plots();
  const drawn = [];
  for (const figure of choose(library)) {
    drawn.push(library.drawFigure(document, figure));
    // One plot to a task keeps the page responsive.
    await new Promise((resolve) => setTimeout(resolve));
  }
  byId(id).replaceChildren(...drawn);
}

/** Replaces the download links, and frees the files behind the old ones. */
export function offerDownloads(files: { label: string; name: string; blob: Blob }[]): void {
  for (const link of byId("downloads").querySelectorAll("a")) URL.revokeObjectURL(link.href);
  const links = files.map(({ label, name, blob }, i) =>
    element(
      "a",
      { className: i === 0 ? "button primary" : "button", href: URL.createObjectURL(blob), download: name },
      label,
    ),
  );
  byId("downloads").replaceChildren(...links);
}

export const jsonBlob = (data: unknown): Blob =>
  new Blob([JSON.stringify(data, null, 2)], { type: "application/json" });
