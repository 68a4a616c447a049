// Making and updating elements. Text only ever enters the page as a text node.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | boolean | undefined | ((event: Event) => unknown)>} Attributes */

const SVG = "http://www.w3.org/2000/svg";

/** @type {(children: Child[]) => (Node | string)[]} */
export const present = (children) => children.flatMap((child) => (child ? [child] : []));

/**
 * An attribute whose value is a function listens for the event of that name.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[T]}
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (typeof value === "string" || value) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

/** @type {(selector: string) => HTMLElement} */
export const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {(path: string, size: number, attributes: Record<string, string>) => SVGElement} */
export function drawing(path, size, attributes) {
  const svg = document.createElementNS(SVG, "svg");
  const shape = document.createElementNS(SVG, "path");
  Object.entries({ viewBox: `0 0 ${size} ${size}`, ...attributes }).forEach(([name, value]) => svg.setAttribute(name, value));
  shape.setAttribute("d", path);
  svg.append(shape);
  return svg;
}

const ICONS = {
  check: "M5 13l4 4L19 7",
  quote: "M4 5h16v11h-9l-4 4v-4H4z",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  out: "M7 17L17 7M8 7h9v9",
  in: "M17 7L7 17M16 17H7V8",
  plus: "M12 5v14M5 12h14",
  cross: "M6 6l12 12M18 6L6 18",
  alert: "M12 5v9M12 19v.01",
};

/** @typedef {keyof typeof ICONS} Icon */
/** @type {(name: Icon) => SVGElement} */
export const icon = (name) => drawing(ICONS[name], 24, { class: "icon", "aria-hidden": "true" });

/** @type {(node: Node) => string} */
const identity = (node) => (node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key")}` : node.nodeName);

/**
 * Makes the children of `parent` like `fresh`, and touches only what differs, so that the reader's selection and focus
 * stay. A child with `data-key` is matched by that.
 * @param {Node} parent
 * @param {Node[]} fresh
 */
export function morph(parent, fresh) {
  /** @type {ChildNode | null} */
  let old = parent.firstChild;
  for (const node of fresh) {
    if (!old || identity(old) !== identity(node)) {
      parent.insertBefore(node, old);
      continue;
    }
    if (old instanceof HTMLElement && node instanceof HTMLElement) {
      // A style goes by way of its object, since the content policy refuses the attribute.
      for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
        const value = node.getAttribute(name);
        if (name === "style") old.style.cssText = node.style.cssText;
        else if (value === null) old.removeAttribute(name);
        else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
      }
      morph(old, [...node.childNodes]);
    } else if (!old.isEqualNode(node)) {
      parent.replaceChild(node, old);
      old = /** @type {ChildNode} */ (node);
    }
    old = old.nextSibling;
  }
  while (old?.nextSibling) old.nextSibling.remove();
  old?.remove();
}
