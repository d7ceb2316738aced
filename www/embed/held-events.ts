// Keeps back what the reader does to the controls until the model has arrived, and then lets it happen.

const TOUCHES = ["pointerdown", "focusin"];
const ACTIONS = ["input", "change", "click"];

type Control = HTMLElement & { value?: string };

interface Held {
  /** What the reader set it to, unless it is a button or the code. */
  value: string | undefined;
  /** The last of each type. */
  events: Map<string, Event>;
}

export class HeldEvents {
  readonly #held = new Map<Control, Held>();
  readonly #listening = new AbortController();

  /** `touched` is called at every sign that the reader wants to change something. */
  constructor(root: ShadowRoot, touched: () => void) {
    const options = { capture: true, signal: this.#listening.signal };
    for (const type of ACTIONS) root.addEventListener(type, (event) => this.#hold(event), options);
    for (const type of [...TOUCHES, ...ACTIONS]) root.addEventListener(type, touched, options);
  }

  get waiting(): boolean {
    return this.#held.size > 0;
  }

  /** Drawing puts each control back to what the text says, so this follows it. */
  showChoices(): void {
    for (const [control, { value }] of this.#held) if (value !== undefined) control.value = value;
  }

  forget(): void {
    this.#held.clear();
  }

  async release(): Promise<void> {
    this.#listening.abort();
    const held = [...this.#held];
    this.forget();
    for (const [control, { value, events }] of held) {
      for (const event of events.values()) {
        if (value !== undefined) control.value = value;
        control.dispatchEvent(new (event.constructor as typeof Event)(event.type, event));
        // The next handler must be one that was drawn from the changed text.
        await Promise.resolve();
      }
    }
  }

  #hold(event: Event): void {
    const target = event.target as Control;
    const isClick = event.type === "click";
    // Links, menus and disclosures open by themselves.
    const control = isClick ? target.closest<HTMLElement>("button, pre") : target;
    if (!control) return;
    event.stopPropagation();
    const events = this.#held.get(control)?.events ?? new Map();
    this.#held.set(control, { value: isClick ? undefined : target.value, events: events.set(event.type, event) });
  }
}
