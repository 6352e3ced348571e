/** @import {Report, Settings, View} from "./types.js" */
import { get, token } from "./api.js";
import { element } from "./dom.js";
import { currentFinding } from "./finding.js";
import { act, redraw } from "./page.js";
import { t } from "./text.js";
import { aside, button, card, choice, foldable, list } from "./widgets.js";

const tensorboardPort = 6006;
const otherPort = "16006";

/** @returns {Promise<void>} */
async function move() {
  if (!(await act("move", { port: otherPort }))) return;
  // Through a tunnel the browser's port may be another, and then there is nothing to follow.
  if (location.port === String(tensorboardPort)) location.assign(`//${location.hostname}:${otherPort}/?token=${token()}${location.hash}`);
}

/**
 * @param {Settings} settings
 * @returns {HTMLElement | false}
 */
export function moveOffer({ port }) {
  return (
    port === tensorboardPort &&
    element(
      "p",
      { class: "row" },
      element("span", {}, t("dashboard-holds-port-6006")),
      button(t("move-16006-for-good"), move, { class: "small" }),
    )
  );
}

/**
 * @param {"notify" | "notify_healthy"} key
 * @param {string} label
 * @param {Settings} settings
 * @returns {HTMLElement}
 */
function toggle(key, label, settings) {
  const input = element("input", {
    type: "checkbox",
    checked: settings[key],
    disabled: key !== "notify" && !settings.notify,
    onchange: ({ target }) => act("settings", { key, value: String(target.checked) }),
  });
  return element("label", { class: "row" }, input, label);
}

/** @returns {void} */
export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "auto";
}

/**
 * @param {Settings} settings
 * @returns {HTMLElement}
 */
function appearance({ language, languages: offered }) {
  const languages = [["auto", t("as-the-system")], ...Object.entries(offered)];
  const themes = [["auto", t("as-the-system")], ["light", t("light")], ["dark", t("dark")]];
  /** @param {string} theme */
  const setTheme = (theme) => {
    localStorage.setItem("theme", theme);
    applyTheme();
    redraw();
  };
  return card(
    t("appearance"),
    element(
      "div",
      { class: "row wide" },
      choice(t("language"), languages, language, (value) => act("settings", { key: "language", value })),
      choice(t("theme"), themes, localStorage.getItem("theme") ?? "auto", setTheme),
    ),
  );
}

/**
 * @param {Report} report
 * @param {Record<string, string[]>} folders
 * @returns {HTMLElement}
 */
function watchingView(report, folders) {
  const targets = [
    ["terminal", t("new-terminal-s-variables")],
    ["machine", t("driver-cuda-toolkits")],
    ["discovery", t("places-where-environments-appear")],
    ...report.environments.map(({ path, name }) => [path, name]),
  ];
  const watched = targets.filter(([key]) => folders[key]?.length > 0);
  return card(
    t("what-is-watched"),
    aside(t("change-one-these-places")),
    ...watched.map(([key, title]) =>
      foldable(`watched ${key}`, [element("span", { class: "summary" }, title), ` (${folders[key].length})`], () => [list(folders[key], "path")]),
    ),
  );
}

/** @type {View} */
export async function settingsView(report) {
  /** @type {[Settings, {folders: Record<string, string[]>}]} */
  const [settings, { folders }] = await Promise.all([get("settings"), get("watching")]);
  const muted = [{ path: "", name: t("this-machine"), findings: report.machine.findings }, ...report.environments].flatMap(
    ({ path, name, findings }) =>
      findings.filter((each) => each.muted).map((each) => currentFinding({ ...each, summary: `${name}: ${each.summary}` }, path)),
  );
  const ignored = settings.ignored.map((path) =>
    element(
      "p",
      { class: "row", "data-key": path },
      element("span", { class: "path" }, path),
      button(t("watch-again"), () => act("environments/unignore", { path }), { class: "small" }),
    ),
  );
  const offer = moveOffer(settings);
  return [
    element("h1", {}, t("settings")),
    aside(t("they-are-kept-in", settings.file)),
    card(
      t("notifications"),
      toggle("notify", t("tell-me-when-something"), settings),
      toggle("notify_healthy", t("also-tell-me-when"), settings),
    ),
    appearance(settings),
    offer && card(t("port"), offer),
    card(t("muted-findings"), ...(muted.length > 0 ? muted : [aside(t("none"))])),
    card(t("ignored-environments"), ...(ignored.length > 0 ? ignored : [aside(t("none"))])),
    watchingView(report, folders),
  ];
}
