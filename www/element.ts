// <warmline-playground>: finds its pattern, runs only while on screen, and redraws when its session changes.

import { type Engine, loadEngine, type Report } from "./engine/index.ts";
import { diagnosticsOf } from "./state/run.ts";
import { applyEdits, Session } from "./state/session.ts";
import base from "./styles/base.css?inline";
import charts from "./styles/charts.css?inline";
import memory from "./styles/memory.css?inline";
import views from "./styles/views.css?inline";
import { adopt, type Child, h, render } from "./ui/dom.ts";
import { prose } from "./ui/parts.ts";
import { hostIsDark, themeProbe } from "./ui/theme.ts";
import { tooltipFor } from "./ui/tooltip.ts";
import { codeBlock } from "./views/code.ts";
import { embedLayout } from "./views/embed.ts";
import type { Layout } from "./views/layout.ts";
import { findExample } from "./views/question.ts";

const TAG = "warmline-playground";
/** Changing one of these loads the pattern anew. */
const SOURCES = ["src", "example", "device"];

export class WarmlinePlayground extends HTMLElement {
  static readonly observedAttributes = [...SOURCES, "panels", "sliders", "theme", "readonly", "playground"];

  readonly #root = this.attachShadow({ mode: "open" });
  readonly #tooltip = tooltipFor(this.#root);
  readonly #probe = themeProbe(() => this.#followTheme());
  readonly #sight = new IntersectionObserver((entries) => this.#see(entries.at(-1)?.isIntersecting ?? false));
  readonly #size = new ResizeObserver(() => requestAnimationFrame(() => this.#redraw()));
  #session: Session | undefined;
  #layout: Layout | undefined;
  #loading: AbortController | undefined;
  #failure: string | undefined;
  #visible = false;
  #hostIsDark = false;
  #drawQueued = false;

  constructor() {
    super();
    adopt(this.#root, base + views + charts + memory);
    // Documentation sites turn pages and open searches on single keys, and cannot see that ours go to a field.
    for (const type of ["keydown", "keypress", "keyup"])
      this.#root.addEventListener(type, (event) => event.stopPropagation());
  }

  connectedCallback(): void {
    this.#draw();
    this.#followTheme();
    this.#size.observe(this);
    if (this.hasAttribute("page")) this.#see(true);
    else this.#sight.observe(this);
  }

  disconnectedCallback(): void {
    this.#sight.disconnect();
    this.#size.disconnect();
    this.#see(false);
  }

  attributeChangedCallback(name: string, before: string | null, now: string | null): void {
    if (before !== now && SOURCES.includes(name) && this.#loading) {
      this.#loading.abort();
      this.#loading = undefined;
      this.#see(this.#visible);
    }
    this.#redraw();
  }

  #see(visible: boolean): void {
    this.#visible = visible;
    if (visible && !this.#loading) void this.#load();
    this.#session?.setActive(visible);
  }

  async #load(): Promise<void> {
    this.#loading = new AbortController();
    const { signal } = this.#loading;
    try {
      const [engine, page] = await Promise.all([loadEngine(), this.hasAttribute("page") && import("./page/page.ts")]);
      const source = page ? "" : await this.#source(engine, signal);
      if (signal.aborted) return;
      this.#failure = undefined;
      this.#session?.open({ source });
      this.#session ??= new Session(
        engine,
        { source },
        {
          changed: () => this.#redraw(),
          edited: (opened) => this.#layout?.edited?.(opened),
          finished: (report) => this.#announce(report),
        },
      );
      this.#layout ??= page ? await page.pageLayout(this.#session, this.#root) : embedLayout(this.#session, this.#root);
      this.#session.setActive(this.#visible);
    } catch (error) {
      if (!signal.aborted) this.#failure = diagnosticsOf(error)[0]?.message;
    }
    this.#redraw();
  }

  async #source(engine: Engine, signal: AbortSignal): Promise<string> {
    const [src, example, device] = SOURCES.map((name) => this.getAttribute(name));
    let source = this.#inlineSource();
    if (src) source = await fetchPattern(src, signal);
    else if (example) source = findExample(engine, example).source;
    if (!source) throw new Error("There is no pattern here. Put a `<pre>` inside, or give `src` or `example`.");
    return device ? applyEdits(source, engine.setDevice(source, device)) : source;
  }

  /** Generators put copy buttons inside the block, and line numbers in a block of their own before it. */
  #inlineSource(): string {
    const block = [...this.querySelectorAll("pre")].at(-1);
    return (block?.querySelector("code") ?? block)?.textContent ?? "";
  }

  #announce(report: Report): void {
    // Listeners find the charts already drawn.
    this.#draw();
    this.dispatchEvent(new CustomEvent("warmline-result", { detail: report, bubbles: true, composed: true }));
  }

  #followTheme(): void {
    this.#hostIsDark = hostIsDark(this.#probe);
    this.#redraw();
  }

  #redraw(): void {
    if (this.#drawQueued) return;
    this.#drawQueued = true;
    queueMicrotask(() => {
      this.#drawQueued = false;
      if (this.isConnected) this.#draw();
    });
  }

  #draw(): void {
    const chosen = this.getAttribute("theme");
    const dark = chosen === "dark" || (chosen !== "light" && this.#hostIsDark);
    const state = this.#failure ? "blocked" : ((this.#layout && this.#session?.run.phase) ?? "paused");
    const props = {
      class: this.hasAttribute("page") ? "page" : "embed",
      "data-theme": dark ? "dark" : "light",
      "data-state": state,
      "data-dialect": this.#session?.device?.dialect,
    };
    const content = (!this.#failure && this.#layout?.draw()) || this.#placeholder();
    render(this.#root, [this.#probe, h("div.app", props, this.#tooltip, content)]);
  }

  #placeholder(): Child {
    const source = this.#inlineSource();
    return [
      source && codeBlock(source),
      this.#failure
        ? h("p.notice", { role: "alert" }, h("span", {}, prose(this.#failure)))
        : h("p.empty.pending", {}, "Loading the simulator…"),
    ];
  }
}

async function fetchPattern(url: string, signal: AbortSignal): Promise<string> {
  const response = await fetch(url, { signal }).catch(() => undefined);
  if (!response?.ok)
    throw new Error(`The pattern \`${url}\` could not be loaded${response ? ` (status ${response.status})` : ""}.`);
  return response.text();
}

if (!customElements.get(TAG)) customElements.define(TAG, WarmlinePlayground);
