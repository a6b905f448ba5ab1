const files = import.meta.glob<string>("../../../shaders/**/*.wgsl", { query: "?raw", import: "default", eager: true });

const fileText = (name: string) => files[`../../../shaders/${name}.wgsl`];

/** WGSL has no imports: a kernel's `// uses:` line names the files of shaders/common that it is compiled with. */
export function shaderSource(name: string): string {
  const text = fileText(name);
  const uses = /^\/\/ uses: (.+)$/m.exec(text)?.[1].split(" ") ?? [];
  return [text, ...["grid", ...uses].map((common) => fileText(`common/${common}`))].join("\n");
}
