/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {(event: any) => unknown} Handler */
/** @typedef {Record<string, string | boolean | Handler>} Attributes */

const events = /** @type {const} */ (["onclick", "oninput", "onchange", "ontoggle", "onkeydown", "onpointerenter"]);

/**
 * Makes an element. Strings become text nodes, so nothing from the API is ever read as HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    // A browser takes a handler's `false` for an order to swallow the key or the click, so no result is passed on.
    if (typeof value === "function") Object.assign(made, { [name]: (/** @type {Event} */ event) => void value(event) });
    else if (value !== false) made.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children) if (child) made.append(child);
  return made;
}

/**
 * @param {string} selector
 * @returns {HTMLElement}
 */
export function required(selector) {
  const found = document.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @param {HTMLElement} shown
 * @param {HTMLElement} wanted
 * @returns {void}
 */
function alter(shown, wanted) {
  for (const name of shown.getAttributeNames()) if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  for (const name of events) Object.assign(shown, { [name]: wanted[name] });
  const { value, checked } = /** @type {HTMLInputElement} */ (wanted);
  update(shown, [...wanted.childNodes]);
  if (shown instanceof HTMLSelectElement && shown.value !== value) shown.value = value;
  if (!(shown instanceof HTMLInputElement)) return;
  shown.checked = checked;
  if (shown !== document.activeElement) shown.value = value;
}

/**
 * Gives `parent` these children. What is there already is altered rather than replaced, so that the
 * focus, a selection and a half-typed word outlive a redraw.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 * @returns {void}
 */
export function update(parent, children) {
  /** @param {Node} node */
  const identity = (node) => `${node.nodeName} ${node instanceof HTMLElement ? node.dataset.key : ""}`;
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) {
    const twins = spare.get(identity(node)) ?? [];
    twins.push(node);
    spare.set(identity(node), twins);
  }
  const nodes = children.flatMap((child) => {
    if (!child) return [];
    const wanted = typeof child === "string" ? new Text(child) : child;
    const shown = spare.get(identity(wanted))?.shift();
    if (shown instanceof HTMLElement && wanted instanceof HTMLElement) alter(shown, wanted);
    else if (shown && shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue;
    return [shown ?? wanted];
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}
