// A zoomable heat map. The worker holds the matrix and sends only the pixels in view.
import { heatColour, type Overview } from "webgpu-impute";
import { element } from "./dom.ts";
import { tasks } from "./tasks.ts";
import type { MapName } from "./worker.ts";

const CLOSEST = 12;
const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(high, value));
const digits = (value: number, count: number) => String(Number(value.toPrecision(count)));

function legend(map: MapName): HTMLElement {
  const kinds = ["known, low to high", "gap", "filled"].slice(0, map === "fills" ? 3 : 2);
  const swatch = (state: number) => {
    const made = element("i");
    made.style.background = `linear-gradient(to right, rgb(${heatColour(0, state).join()}), rgb(${heatColour(1, state).join()}))`;
    return made;
  };
  return element("span", { className: "legend" }, ...kinds.flatMap((kind, state) => [swatch(state), kind]));
}

export function heatMap(map: MapName, { rows, labels }: Overview): HTMLElement {
  const size = [rows, labels.length];
  const widest = Math.max(size[0], size[1] / 2, CLOSEST);
  /** Rows in view; twice as many columns are. */
  let span = Math.min(widest, Math.max(150, size[1] / 2));
  const corner = [0, 0];
  let cursor: number[] | undefined;
  const extent = () => [Math.min(size[0], Math.round(span)), Math.min(size[1], Math.round(2 * span))];

  const canvas = element("canvas", {
    tabIndex: 0,
    role: "application",
    ariaLabel: "Heat map. Arrow keys move from cell to cell, page keys scroll, plus and minus zoom.",
  });
  const marker = element("div", { className: "cursor", hidden: true });
  const readout = element(
    "p",
    { className: "readout", ariaLive: "polite" },
    "Point at a cell to read it. Drag to move; pinch, or hold Ctrl and scroll, to zoom.",
  );
  const heads = element("div", { className: "heads", ariaHidden: "true" });
  const position = element("small");

  let [drawing, stale] = [false, false];
  async function draw() {
    const [height, width] = extent();
    corner.forEach((value, axis) => (corner[axis] = clamp(value, 0, size[axis] - extent()[axis])));
    const [row, column] = corner.map(Math.round);
    position.textContent = `Rows ${row + 1}–${row + height} of ${size[0]}, columns ${column + 1}–${column + width} of ${size[1]}`;
    const legible = width <= 12;
    heads.replaceChildren(
      ...labels.slice(column, legible ? column + width : column).map((title) => element("span", { title }, title)),
    );
    marker.hidden = !cursor;
    const percent = (share: number) => `${100 * share}%`;
    if (cursor)
      Object.assign(marker.style, {
        top: percent((cursor[0] - row) / height),
        left: percent((cursor[1] - column) / width),
        height: percent(1 / height),
        width: percent(1 / width),
      });
    // Requests never queue up: while one is out, only the latest view is remembered.
    if ((stale = drawing)) return;
    drawing = true;
    const picture = await tasks().picture(map, { row, column, rows: height, columns: width, width: 1000, height: 352 });
    drawing = false;
    if (picture) {
      const image = new ImageData(picture.pixels as Uint8ClampedArray<ArrayBuffer>, picture.width);
      Object.assign(canvas, { width: image.width, height: image.height }).getContext("2d")!.putImageData(image, 0, 0);
    }
    if (stale) await draw();
  }

  async function point(at: number[]) {
    const own = (cursor = at.map((value, axis) => clamp(Math.floor(value), 0, size[axis] - 1)));
    const [cell] = await Promise.all([tasks().cell(map, own[0], own[1]), draw()]);
    if (!cell || cursor !== own) return;
    const error = cell.error === undefined ? "" : `, standard error ${digits(cell.error, 3)}`;
    const value = Number.isNaN(cell.value)
      ? "a gap"
      : cell.filled
        ? `filled with ${digits(cell.value, 6)}${error}`
        : `${digits(cell.value, 7)} (known)`;
    readout.textContent = `${cell.row}, ${cell.column}: ${value}`;
  }

  function zoom(factor: number, about = [0.5, 0.5]) {
    const before = extent();
    span = clamp(span / factor, CLOSEST, widest);
    extent().forEach((length, axis) => (corner[axis] += about[axis] * (before[axis] - length)));
    void draw();
  }

  const shares = ({ offsetX, offsetY }: MouseEvent) => [offsetY / canvas.clientHeight, offsetX / canvas.clientWidth];
  let grabbed: number[] | undefined;
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    grabbed = shares(event).map((share, axis) => corner[axis] + share * extent()[axis]);
  });
  canvas.addEventListener("lostpointercapture", () => (grabbed = undefined));
  canvas.addEventListener("pointermove", (event) => {
    const offsets = shares(event).map((share, axis) => share * extent()[axis]);
    grabbed?.forEach((held, axis) => (corner[axis] = held - offsets[axis]));
    void point(grabbed ?? offsets.map((offset, axis) => Math.round(corner[axis]) + offset));
  });
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(-clamp(event.deltaY, -50, 50) / 100), shares(event));
  });
  canvas.addEventListener("keydown", (event) => {
    const page = extent()[0];
    const step = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      PageUp: [-page, 0],
      PageDown: [page, 0],
    }[event.key];
    const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
    if (event.ctrlKey || event.metaKey || (!step && !factor)) return;
    event.preventDefault();
    if (factor) return zoom(factor);
    const next = cursor?.map((value, axis) => value + step![axis]) ?? corner.map(Math.round);
    next.forEach((value, axis) => (corner[axis] = clamp(corner[axis], value - extent()[axis] + 1, value)));
    void point(next);
  });

  const button = (label: string, factor: number) => element("button", { onclick: () => zoom(factor) }, label);
  const tools = element(
    "div",
    { className: "row" },
    button("Zoom in", 2),
    button("Zoom out", 0.5),
    button("Show all", 1e-9),
    position,
    legend(map),
  );
  void draw();
  return element("div", {}, tools, heads, element("div", { className: "map" }, canvas, marker), readout);
}
