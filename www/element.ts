// <warmline-playground>: finds its pattern, runs only while on screen, and redraws when its session changes.

import { deepPanelsOf } from "./embed/attributes.ts";
import { HeldEvents } from "./embed/held-events.ts";
import { embedLayout, type ModelState } from "./embed/layout.ts";
import { find, inlineSource, namesSnapshot, patternFor } from "./embed/source.ts";
import { StandIn } from "./embed/stand-in.ts";
import { type Engine, loadEngine, type Report } from "./engine/index.ts";
import type { Pattern } from "./state/document.ts";
import { diagnosticsOf } from "./state/run.ts";
import { Session } from "./state/session.ts";
import base from "./styles/base.css?inline";
import charts from "./styles/charts.css?inline";
import memory from "./styles/memory.css?inline";
import views from "./styles/views.css?inline";
import { adopt, type Child, h, render } from "./ui/dom.ts";
import { button, prose } from "./ui/parts.ts";
import { hostIsDark, themeProbe } from "./ui/theme.ts";
import { tooltipFor } from "./ui/tooltip.ts";
import { codeBlock } from "./views/code.ts";
import type { Layout } from "./views/layout.ts";

const TAG = "warmline-playground";
/** Changing one of these loads the pattern anew. */
const SOURCES = ["src", "example", "device", "snapshot"];

export class WarmlinePlayground extends HTMLElement {
  static readonly observedAttributes = [...SOURCES, "panels", "sliders", "theme", "readonly", "playground"];

  readonly #root = this.attachShadow({ mode: "open" });
  readonly #tooltip = tooltipFor(this.#root);
  readonly #probe = themeProbe(() => this.#followTheme());
  readonly #sight = new IntersectionObserver((entries) => this.#see(entries.at(-1)?.isIntersecting ?? false));
  readonly #size = new ResizeObserver(() => requestAnimationFrame(() => this.#redraw()));
  #session: Session | undefined;
  #layout: Layout | undefined;
  /** These two are present while a snapshot stands in for the model. */
  #standIn: StandIn | undefined;
  #held: HeldEvents | undefined;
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
    addEventListener("online", this.#retry);
    if (this.hasAttribute("page")) this.#see(true);
    else this.#sight.observe(this);
  }

  disconnectedCallback(): void {
    this.#sight.disconnect();
    this.#size.disconnect();
    removeEventListener("online", this.#retry);
    this.#see(false);
  }

  attributeChangedCallback(name: string, before: string | null, now: string | null): void {
    if (before === now || !(this.#loading || this.#failure)) return;
    if (SOURCES.includes(name)) {
      this.#loading?.abort();
      this.#loading = undefined;
    }
    this.#see(this.#visible);
    this.#redraw();
  }

  #see(visible: boolean): void {
    this.#visible = visible;
    // A snapshot is small. Drawing it at once keeps the page from growing as it is scrolled, and lets it be printed.
    if (!this.#loading && this.isConnected && (visible || namesSnapshot(this))) void this.#load();
    this.#session?.setActive(visible || this.#modelState() !== "loaded");
    if (visible && deepPanelsOf(this).length > 0) void this.#replaceStandIn();
  }

  readonly #retry = (): void => {
    if (!this.#failure) return;
    this.#failure = undefined;
    this.#see(this.#visible);
    this.#redraw();
  };

  async #load(): Promise<void> {
    this.#loading = new AbortController();
    const { signal } = this.#loading;
    try {
      await (this.hasAttribute("page") ? this.#openPage() : this.#openEmbed(signal));
      if (signal.aborted) return;
      this.#failure = undefined;
      if (this.#loading) this.#see(this.#visible);
    } catch (error) {
      if (signal.aborted) return;
      this.#failure = diagnosticsOf(error)[0]?.message;
      this.#loading = undefined;
    }
    this.#redraw();
  }

  async #openPage(): Promise<void> {
    const [engine, { pageLayout }] = await Promise.all([loadEngine(), import("./page/page.ts")]);
    if (this.#session) return;
    this.#session = this.#newSession(engine, { source: "" });
    this.#layout = await pageLayout(this.#session, this.#root);
  }

  async #openEmbed(signal: AbortSignal): Promise<void> {
    const found = await find(this, signal);
    signal.throwIfAborted();
    if (found.snapshot && !this.#session) {
      this.#standIn = new StandIn(found.snapshot);
      this.#held = new HeldEvents(this.#root, () => this.#replaceStandIn());
      this.#show(this.#standIn.engine, { source: found.snapshot.source, files: found.files });
    } else if (this.#visible) {
      const engine = await loadEngine();
      await this.#replaceStandIn();
      signal.throwIfAborted();
      this.#show(engine, patternFor(this, engine, found));
    } else {
      // It starts over when it comes on screen.
      this.#loading = undefined;
    }
  }

  #show(engine: Engine, pattern: Pattern): void {
    this.#session?.open(pattern);
    this.#session ??= this.#newSession(engine, pattern);
    this.#layout ??= embedLayout(this.#session, this.#root, () => this.#modelState());
  }

  #newSession(engine: Engine, pattern: Pattern): Session {
    return new Session(engine, pattern, {
      changed: () => this.#redraw(),
      edited: (opened) => this.#layout?.edited?.(opened),
      finished: (report) => this.#announce(report),
    });
  }

  #modelState(): ModelState {
    if (!this.#standIn) return "loaded";
    return this.#held?.waiting ? "awaited" : "absent";
  }

  /** Loads the model where a snapshot stands in for it. If that fails, the next touch tries again. */
  async #replaceStandIn(): Promise<void> {
    const [standIn, held] = [this.#standIn, this.#held];
    if (!standIn || !held) return;
    this.#redraw();
    try {
      await standIn.loadModel();
    } catch (error) {
      held.forget();
      return this.#session?.tell(diagnosticsOf(error)[0]?.message);
    }
    this.#standIn = this.#held = undefined;
    this.#session?.tell(undefined);
    await held.release();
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
    this.#held?.showChoices();
  }

  #placeholder(): Child {
    const source = inlineSource(this);
    return [
      source && codeBlock(source),
      this.#failure
        ? h("p.notice", { role: "alert" }, h("span", {}, prose(this.#failure)), button("Try again", this.#retry))
        : h("p.empty.pending", {}, "Loading the simulator…"),
    ];
  }
}

if (!customElements.get(TAG)) customElements.define(TAG, WarmlinePlayground);
