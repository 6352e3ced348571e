// The picture of a framework's libraries: what it asks for, the file that wins, and how it was found.
/** @import {DetailedFramework, DetailedLibrary, Search} from "./types.js" */
import { element } from "./dom.js";
import { t } from "./text.js";
import { aside, badge, card, foldable, list, table } from "./widgets.js";

/**
 * @param {string} need
 * @returns {string}
 */
function purpose(need) {
  /** @type {Record<string, string>} */
  const purposes = {
    import: t("for-the-import"),
    gpu: t("for-the-gpu"),
    operation: t("at-first-use"),
    profiling: t("for-profiling"),
    optional: t("optional"),
    driver: t("the-driver"),
  };
  return purposes[need] ?? need;
}

/**
 * @param {string} path
 * @param {string} home The environment, whose own long folder is left out.
 * @returns {HTMLElement}
 */
function shortPath(path, home) {
  const at = path.startsWith(home) ? path.indexOf("site-packages", home.length) : -1;
  return element("span", { class: "path", title: path }, at < 0 ? path : `…${path.slice(at - 1)}`);
}

/**
 * @param {{path: string, version: string}} file
 * @returns {HTMLElement | false} Nothing if its name says as much.
 */
function versionOf({ path, version }) {
  return !path.endsWith(version) && element("small", {}, ` v${version}`);
}

/**
 * @param {Search} search
 * @returns {HTMLElement}
 */
function searchView({ name, requester, trace }) {
  /** @type {Record<string, HTMLElement>} */
  const marks = {
    found: badge("ok", t("wins")),
    absent: badge("note", t("not-there")),
    skipped: badge("note", t("skipped")),
    invalid: badge("broken", t("unusable")),
    shadowed: badge("warning", t("shadowed")),
  };
  const rows = trace.map(({ outcome, source, path, reason }) => [
    marks[outcome].cloneNode(true),
    source,
    element("span", { class: "path" }, path, reason && ` (${reason})`),
  ]);
  return element(
    "div",
    { class: "trace" },
    aside(requester ? t("search-for-asked-for", name, requester) : t("the-search-for", name)),
    table([t("result"), t("source"), t("place")], rows),
  );
}

/**
 * @param {DetailedLibrary} library
 * @param {string} home
 * @param {string} key
 * @returns {HTMLElement}
 */
function branch(library, home, key) {
  const { name, need, path, usable, shadowed, remarks, searches } = library;
  const state = usable ? "ok" : need === "optional" ? "note" : need === "profiling" ? "warning" : "broken";
  const asked = element("span", { class: "asked" }, element("code", {}, name), element("small", {}, purpose(need)));
  const file = element(
    "span",
    { class: "file" },
    element(
      "span",
      {},
      !usable && element("b", {}, path ? t("not-usable") : t("not-found"), " "),
      shortPath(path, home),
      versionOf(library),
    ),
    ...shadowed.map((copy) =>
      element("span", { class: "shadowed" }, t("shadows"), " ", shortPath(copy.path, home), versionOf(copy)),
    ),
  );
  const more = () => [remarks.length > 0 && list(remarks, "evidence"), ...searches.map(searchView)];
  return element("li", { class: state }, foldable(`${key} ${name}`, [asked, file], more));
}

/**
 * @param {DetailedFramework} framework
 * @param {string} path
 * @returns {HTMLElement}
 */
export function librariesView({ name, version, cuda, cudnn, doubt, libraries }, path) {
  const needed = libraries.filter((library) => library.need !== "optional");
  const usable = needed.filter((library) => library.usable).length;
  /** @param {DetailedLibrary} library */
  const rank = (library) => (library.usable ? (library.shadowed.length > 0 ? 1 : 2) : library.need === "optional" ? 3 : 0);
  const branches = [...libraries].sort((a, b) => rank(a) - rank(b)).map((library) => branch(library, path, `${path} ${name}`));
  const built = [cuda && `CUDA ${cuda}`, cudnn && `cuDNN ${cudnn}`].filter(Boolean).join(", ");
  if (branches.length === 0) return card(`${name} ${version}`, aside(doubt || t("build-asks-for-none")));
  return card(
    `${name} ${version}`,
    aside(t("built-for-usable-libraries", built, usable, needed.length)),
    element("ul", { class: "tree" }, ...branches),
  );
}
