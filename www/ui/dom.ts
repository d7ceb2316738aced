// Describes markup as data, and patches the DOM to match.
//
// Nodes that stay keep their focus, hover and open menus while partial results stream in. Strings only ever
// become text nodes, and styles are set through the CSSOM, which a strict content security policy allows.

export type Child = Tag | Node | string | false | null | undefined | Child[];

/** Attributes, and also `on...` handlers, `style` as an object, and the live `value` and `checked`. */
type Props = Record<string, unknown>;

export interface Tag {
  name: string;
  props: Props;
  children: Child[];
}

const SVG = "http://www.w3.org/2000/svg";
const drawn = new WeakMap<Node, Tag>();

/** `selector` is a tag name and any classes, as in `"button.primary"`. */
export function h(selector: string, props: Props = {}, ...children: Child[]): Tag {
  const [name = "div", ...classes] = selector.split(".");
  const all = [...classes, props.class].filter(Boolean).join(" ");
  return { name, props: { ...props, class: all || undefined }, children };
}

/** Children are matched by position, and an absent one holds its place with an empty text node. */
export function render(parent: Element | ShadowRoot, children: Child[]): void {
  const wanted = (children as unknown[]).flat(Number.POSITIVE_INFINITY) as Exclude<Child, Child[]>[];
  const present = [...parent.childNodes];
  const nodes = wanted.map((child, index) => update(parent, present[index], child));
  for (const [index, node] of present.entries()) if (node !== nodes[index]) node.remove();
  for (const [index, node] of nodes.entries()) {
    if (node.parentNode === parent) continue;
    if (index === 0) parent.prepend(node);
    else (nodes[index - 1] as ChildNode).after(node);
  }
}

function update(parent: Node, node: Node | undefined, child: Exclude<Child, Child[]>): Node {
  if (child instanceof Node) return child;
  if (!child || typeof child === "string") {
    if (!(node instanceof Text)) return new Text(child || "");
    if (node.data !== (child || "")) node.data = child || "";
    return node;
  }
  const before = node && drawn.get(node);
  const kept = before?.name === child.name && before.props.key === child.props.key;
  const element = kept ? (node as HTMLElement) : create(child.name, parent);
  drawn.set(element, child);
  const old = kept ? before.props : {};
  const { value, checked } = child.props;
  for (const name in { ...old, ...child.props }) {
    if (child.props[name] !== old[name]) setProp(element, name, child.props[name]);
  }
  render(element, child.children);
  // A field that is being typed in keeps its text until the state itself changes.
  if (value !== undefined && (value !== old.value || child.name === "select")) Object.assign(element, { value });
  if (checked !== undefined) Object.assign(element, { checked });
  return element;
}

function create(name: string, parent: Node): HTMLElement | SVGElement {
  return name === "svg" || parent instanceof SVGElement
    ? document.createElementNS(SVG, name)
    : document.createElement(name);
}

function setProp(element: HTMLElement | SVGElement, name: string, value: unknown): void {
  if (name === "key" || name === "value" || name === "checked") return;
  // A handler that returned false would cancel its event.
  const handler = typeof value === "function" ? (event: Event): void => void value(event) : null;
  if (name.startsWith("on")) Object.assign(element, { [name]: handler });
  else if (name === "style") {
    for (const [property, text] of Object.entries(value ?? {})) element.style.setProperty(property, String(text));
  } else if (value === undefined || (value === false && !name.startsWith("aria-"))) element.removeAttribute(name);
  else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : String(value));
}

/** A handler that receives the value of the field that fired it. */
export function withValue(handle: (value: string) => void): (event: Event) => void {
  return (event) => handle((event.target as HTMLInputElement).value);
}

const sheets = new Map<string, CSSStyleSheet>();

/** Adds styles to a shadow root. All elements on a page share each parsed sheet. */
export function adopt(root: ShadowRoot, css: string): void {
  let sheet = sheets.get(css);
  if (!sheet) {
    sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    sheets.set(css, sheet);
  }
  if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
}
