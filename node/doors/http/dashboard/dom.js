// Builds elements. A string only ever becomes a text node, so nothing that a user stored can become markup.

/** @typedef {Node | string} Child */

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {<T extends Element>(element: T, attributes: Record<string, string | number>, children: Child[]) => T} */
const fill = (element, attributes, children) => {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
};

/** @type {(tag: string, attributes: Record<string, string>, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Leaves alone what has not changed, so that a selection or the focus in it survives.
 * @param {Node} parent
 * @param {Node[]} children
 */
export function show(parent, children) {
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.appendChild(child);
    else if (!old.cloneNode().isEqualNode(child.cloneNode())) old.replaceWith(child);
    else show(old, [...child.childNodes]);
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

const INKS = 12;
/** @type {Map<string, number>} */
const inks = new Map();

/**
 * The class that gives a peer its colour, which it keeps while the page is open.
 * @param {string} address
 */
export function ink(address) {
  if (!inks.has(address)) inks.set(address, inks.size % INKS);
  return `ink-${inks.get(address)}`;
}

/** @type {(address: string) => HTMLElement} */
export const peerName = (address) => html("span", { class: `peer ${ink(address)}` }, html("i", {}), address);

/**
 * @param {number} filled From 0 to 1.
 * @param {number} [goal]
 */
export function bar(filled, goal) {
  const [level, mark] = [html("b", {}), html("u", {})];
  level.style.width = `${100 * filled}%`;
  mark.style.left = `${100 * (goal ?? 0)}%`;
  return html("div", { class: "bar" }, level, ...(goal === undefined ? [] : [mark]));
}
