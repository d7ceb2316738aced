import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { gzipSync } from "node:zlib";

// There is no entry for .wasm, as on many hosts.
const TYPES = {
  ".html": "text/html;charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

/**
 * A static host on its own origin. `routes` maps a path that ends in a slash to a folder, and any other to its text.
 * `served` lists what it has sent.
 */
export async function serve(routes, headers = {}) {
  const served = [];
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://localhost").pathname.replace(/\/$/, "/index.html");
    const mount = Object.keys(routes).find((prefix) => prefix.endsWith("/") && path.startsWith(prefix));
    const body =
      routes[path] ?? (mount && (await readFile(join(routes[mount], path.slice(mount.length))).catch(() => {})));
    if (body) served.push({ path, body });
    const type = TYPES[extname(path)] ?? "application/octet-stream";
    response.writeHead(body ? 200 : 404, { "content-type": type, ...headers }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  function close() {
    server.close();
    server.closeAllConnections();
  }
  return { url: `http://127.0.0.1:${server.address().port}`, served, close };
}

export const gzippedBytes = (served) => served.reduce((sum, { body }) => sum + gzipSync(body).length, 0);
