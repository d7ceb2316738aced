// Playwright drives only its own build of Firefox, so these tests speak WebDriver to the installed one.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export const KEYS = { control: "\uE009", end: "\uE010" };

/** Runs in the page: the first match inside the playground, of those that have this text. */
function findInside(selector, text) {
  const matches = document.querySelector("warmline-playground")?.shadowRoot?.querySelectorAll(selector) ?? [];
  return [...matches].find((element) => element.textContent.includes(text));
}

export class Firefox {
  #driver = spawn("geckodriver", ["--port", "0"], { stdio: ["ignore", "pipe", "ignore"] });
  #address;

  async start() {
    const { value: greeting } = await createInterface(this.#driver.stdout)[Symbol.asyncIterator]().next();
    this.#address = `http://${greeting.split(" ").at(-1)}/session`;
    const wanted = { "moz:firefoxOptions": { args: ["-headless", "-width", "1400", "-height", "1000"] } };
    const { sessionId } = await this.#call("", { capabilities: { alwaysMatch: wanted } });
    this.#address += `/${sessionId}`;
  }

  stop() {
    return this.#call("").finally(() => this.#driver.kill());
  }

  async open(url) {
    // Going from one fragment to another would not load the page again.
    await this.#call("/url", { url: "about:blank" });
    await this.#call("/url", { url });
  }

  reload() {
    return this.#call("/refresh", {});
  }

  evaluate(script, ...args) {
    return this.#call("/execute/sync", { script: `return (${script})(...arguments)`, args });
  }

  /** Waits for an element that matches and has this text, and returns what `use` makes of it. */
  async find(selector, text = "", use = (_element) => undefined) {
    for (let tries = 0; tries < 400; tries++) {
      try {
        const element = await this.evaluate(findInside, selector, text);
        if (element) return await use(element);
      } catch (error) {
        // The page may draw an element anew at any moment.
        if (error.cause !== "stale element reference") throw error;
      }
      await new Promise((resume) => setTimeout(resume, 100));
    }
    assert.fail(`no ${selector} has the text "${text}"`);
  }

  read(selector, property) {
    return this.find(selector, "", (element) => this.evaluate((found, name) => found[name], element, property));
  }

  click(selector, text) {
    return this.find(selector, text, (element) => this.#act(element, "click", {}));
  }

  type(selector, keys) {
    return this.find(selector, "", (element) => this.#act(element, "value", { text: keys }));
  }

  choose(label, value) {
    return this.click(`select[aria-label="${label}"] option[value="${value}"]`);
  }

  #act(element, action, body) {
    return this.#call(`/element/${Object.values(element)[0]}/${action}`, body);
  }

  async #call(path, body) {
    const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(this.#address + path, body ? post : { method: "DELETE" });
    const { value } = await response.json();
    if (!response.ok) throw new Error(value.message, { cause: value.error });
    return value;
  }
}
