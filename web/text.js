import { chinese } from "./zh.js";

/**
 * The page's language is the agent's, since findings come in that one.
 * @param {string} language
 * @returns {void}
 */
export function speak(language) {
  document.documentElement.lang = language === "zh" ? "zh-CN" : "en";
}

/** @returns {string | undefined} For dates. English ones follow the browser's own region. */
export function locale() {
  const spoken = document.documentElement.lang;
  return navigator.language.startsWith(spoken) ? undefined : spoken;
}

/**
 * An English text in the page's language, with {0}, {1}, ... filled in.
 * @param {string} english
 * @param {...(string | number)} values
 * @returns {string}
 */
export function t(english, ...values) {
  const pattern = (document.documentElement.lang === "zh-CN" && chinese[english]) || english;
  return pattern.replace(/\{(\d)\}/g, (slot, index) => String(values[index] ?? slot));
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
