// What the page's tests share: patterns whose figures can be worked out by hand, and a driver for the page.

import { deflateSync } from "node:zlib";
import { test as base, expect } from "@playwright/test";

/**
 * Each thread reads its element of `hot` four times and of `cold` once, and stores four times. The buffers hold 1 MiB
 * each, so every cache is large enough: `hot` asks for 4 MiB, and three reads in four find it in the first cache on
 * their way.
 */
export const REUSE = `device h200;
const int N = 256 * KiB;
buffer float hot[N];
buffer float cold[N];
buffer float out[N];

__global__ void reuse(const float* hot, const float* cold, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = cold[i];
  for (int k = 0; k < 4; k++) {
    sum += hot[i];
    out[i] = sum;
  }
}

reuse<<<N / 256, 256>>>(hot, cold, out);
`;

/** 2 x 2048^3 lane accesses: minutes of work for an exact run. */
export const MATRIX_PRODUCT = `device h200;
const int N = 2048;
buffer float a[N * N];
buffer float b[N * N];
buffer float c[N * N];

__global__ void product(const float* a, const float* b, float* c) {
  int row = blockIdx.y * 16 + threadIdx.y;
  int column = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < N; k++) sum += a[row * N + k] * b[k * N + column];
  c[row * N + column] = sum;
}

product<<<dim3(N / 16, N / 16), dim3(16, 16)>>>(a, b, c);
`;

export const linkTo = (state) => `/#v1.${deflateSync(JSON.stringify(state)).toString("base64url")}`;

class Playground {
  constructor(page) {
    this.page = page;
    this.editor = page.getByRole("textbox", { name: "Pattern" });
    this.answer = page.locator(".sentence");
  }

  async open(source, rest = {}) {
    await this.page.goto(linkTo({ source, ...rest }));
    await expect(this.editor).toBeVisible();
  }

  async run(source, rest) {
    await this.open(source, rest);
    await this.finished();
  }

  finished() {
    return expect(this.page.locator(".app")).toHaveAttribute("data-state", "done", { timeout: 50_000 });
  }

  async hint(label, value) {
    await this.page.getByLabel(label, { exact: true }).selectOption(value);
    await this.finished();
  }

  /** Replaces the text, as pasting does. */
  async paste(text) {
    await this.editor.press("ControlOrMeta+a");
    await this.editor.evaluate((editor, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }, text);
  }

  /** Drops files on the editor. Each name maps to a text or a buffer. */
  drop(files) {
    const encoded = Object.entries(files).map(([name, contents]) => [name, Buffer.from(contents).toString("base64")]);
    return this.page.locator(".cm-content").evaluate(async (editor, encoded) => {
      const dataTransfer = new DataTransfer();
      for (const [name, base64] of encoded) {
        dataTransfer.items.add(new File([await (await fetch(`data:;base64,${base64}`)).blob()], name));
      }
      editor.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true, composed: true }));
    }, encoded);
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  async openDraft(name) {
    await this.button("Drafts").click();
    await this.page.getByRole("dialog").getByRole("button", { name }).click();
  }

  tab(name) {
    return this.page.getByRole("tab", { name }).click();
  }

  card(name) {
    return this.page.getByRole("group", { name, exact: true });
  }

  badge(text) {
    return this.page.locator(".badge", { hasText: text });
  }

  /** A figure in the memory chart. */
  figure(key) {
    return this.card("Memory").locator(`[data-figure="${key}"]`);
  }

  /** A buffer's L1 hit rate, L2 hit rate and DRAM reads. */
  rates(buffer) {
    return this.card("Hit rates").getByRole("row", { name: buffer }).locator(".figure");
  }

  async download(name) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.button(name).click()]);
    return Buffer.concat(await (await download.createReadStream()).toArray());
  }
}

export const test = base.extend({
  playground: async ({ page }, use) => {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    await use(new Playground(page));
    expect(errors).toEqual([]);
  },
});

export { expect };
