/** The waits before the second and the third try. */
const RETRY_MS = [300, 1500];

/** Fetches a file, and tries again if the network or the server fails. `name` is for the reader of its error. */
export async function download(url: string, name: string, signal?: AbortSignal): Promise<ArrayBuffer> {
  for (let tries = 0; ; tries++) {
    const response = await fetch(url, { signal }).catch(() => undefined);
    const bytes = response?.ok && (await response.arrayBuffer().catch(() => undefined));
    if (bytes) return bytes;
    signal?.throwIfAborted();
    const status = response?.ok ? undefined : response?.status;
    if (tries === RETRY_MS.length || (status && status < 500)) {
      throw new Error(`${name} could not be loaded${status ? ` (status ${status})` : ""}.`);
    }
    await new Promise((resume) => setTimeout(resume, RETRY_MS[tries]));
  }
}
