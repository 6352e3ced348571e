/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Makes an element. Strings become text nodes, so nothing from the API is ever read as HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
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

/** The keys of the sections that the reader has opened, which stay open when the page is redrawn. */
const opened = new Set();

/**
 * @param {string} key
 * @param {Child[]} summary
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function foldable(key, summary, ...children) {
  const details = element("details", {}, element("summary", { "data-key": key }, ...summary), ...children);
  details.open = opened.has(key);
  details.addEventListener("toggle", () => (details.open ? opened.add(key) : opened.delete(key)));
  return details;
}

/**
 * A state, told by a word and a sign as well as by its colour.
 * @param {string} kind
 * @param {string} [label]
 * @returns {HTMLElement}
 */
export function badge(kind, label = kind) {
  return element("span", { class: `badge ${kind}` }, label);
}

/**
 * @param {string} iso
 * @returns {HTMLElement}
 */
export function moment(iso) {
  const date = new Date(iso);
  const today = date.toDateString() === new Date().toDateString();
  const text = date.toLocaleString(undefined, { dateStyle: today ? undefined : "medium", timeStyle: "short" });
  return element("time", { datetime: iso, title: date.toLocaleString() }, text);
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
