import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import sirv from "sirv";
import { InputError } from "../errors.ts";
import { integer, settleOne } from "../specs.ts";

const HEADERS = {
  // These two let the page share memory between threads.
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
  // The browser itself then refuses any request to another origin.
  "Content-Security-Policy":
    "default-src 'self' blob: data:; script-src 'self' blob: 'wasm-unsafe-eval' 'unsafe-eval'; style-src 'self' 'unsafe-inline'",
  "X-Content-Type-Options": "nosniff",
};

export async function appCommand({ port: asked = "0" }: { port?: string }): Promise<void> {
  const port = settleOne("port", integer(0, 65_535), asked);
  const serve = sirv(fileURLToPath(new URL(/* @vite-ignore */ "../app", import.meta.url)), { etag: true });
  const server = createServer((request, response) => {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
    serve(request, response);
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((cause: Error) => {
    throw new InputError(`cannot listen on port ${port}: ${cause.message}`);
  });
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  await once(server, "close");
}
