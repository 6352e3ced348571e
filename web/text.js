import { get } from "./api.js";

/** @type {Record<string, string>} The entries `page.*` of the agent's catalogue. */
let words = {};
let spoken = "";

/**
 * The page's language is the agent's, since findings come in that one.
 * @param {string} language
 * @returns {Promise<void>}
 */
export async function speak(language) {
  if (language === spoken) return;
  ({ words, language: spoken } = await get("words"));
  document.documentElement.lang = t("locale");
}

/** @returns {string | undefined} For dates. English ones follow the browser's own region. */
export function locale() {
  const { lang } = document.documentElement;
  return navigator.language.startsWith(lang) ? undefined : lang;
}

/**
 * The catalogue's entry `page.ID`, with {0}, {1}, ... filled in.
 * @param {string} id
 * @param {...(string | number)} values
 * @returns {string}
 */
export function t(id, ...values) {
  return (words[id] ?? id).replace(/\{(\d)\}/g, (slot, index) => String(values[index] ?? slot));
}

/**
 * The time alone for today.
 * @param {string | number} when
 * @returns {string}
 */
export function timeText(when) {
  const date = new Date(when);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(locale(), { dateStyle: today ? undefined : "medium", timeStyle: "short" });
}

/**
 * Whether each word of a filter occurs in one of the texts, in any case.
 * @param {string | undefined} filter
 * @param {string[]} texts
 * @returns {boolean}
 */
export function fits(filter, texts) {
  const all = texts.join("\n").toLowerCase();
  return (filter ?? "").toLowerCase().split(/\s+/).every((word) => all.includes(word));
}
