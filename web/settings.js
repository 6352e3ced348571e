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
      element("span", {}, t("This dashboard holds port 6006, which is also TensorBoard's.")),
      button(t("Move it to 16006 for good"), move, { class: "small" }),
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
function appearance({ language }) {
  const languages = [["auto", t("As the system")], ["en", "English"], ["zh", "简体中文"]];
  const themes = [["auto", t("As the system")], ["light", t("Light")], ["dark", t("Dark")]];
  /** @param {string} theme */
  const setTheme = (theme) => {
    localStorage.setItem("theme", theme);
    applyTheme();
    redraw();
  };
  return card(
    t("Appearance"),
    element(
      "div",
      { class: "row wide" },
      choice(t("Language"), languages, language, (value) => act("settings", { key: "language", value })),
      choice(t("Theme"), themes, localStorage.getItem("theme") ?? "auto", setTheme),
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
    ["terminal", t("A new terminal's variables")],
    ["machine", t("The driver and CUDA toolkits")],
    ["discovery", t("Places where environments appear")],
    ...report.environments.map(({ path, name }) => [path, name]),
  ];
  const watched = targets.filter(([key]) => folders[key]?.length > 0);
  return card(
    t("What is watched"),
    aside(t("A change in one of these places starts a check. Everything is also looked at now and then.")),
    ...watched.map(([key, title]) =>
      foldable(`watched ${key}`, [element("span", { class: "summary" }, title), ` (${folders[key].length})`], () => [list(folders[key], "path")]),
    ),
  );
}

/** @type {View} */
export async function settingsView(report) {
  /** @type {[Settings, {folders: Record<string, string[]>}]} */
  const [settings, { folders }] = await Promise.all([get("settings"), get("watching")]);
  const muted = [{ path: "", name: t("This machine"), findings: report.machine.findings }, ...report.environments].flatMap(
    ({ path, name, findings }) =>
      findings.filter((each) => each.muted).map((each) => currentFinding({ ...each, summary: `${name}: ${each.summary}` }, path)),
  );
  const ignored = settings.ignored.map((path) =>
    element(
      "p",
      { class: "row", "data-key": path },
      element("span", { class: "path" }, path),
      button(t("Watch again"), () => act("environments/unignore", { path }), { class: "small" }),
    ),
  );
  const offer = moveOffer(settings);
  return [
    element("h1", {}, t("Settings")),
    aside(t("They are kept in {0}.", settings.file)),
    card(
      t("Notifications"),
      toggle("notify", t("Tell me when something breaks, and when it works again"), settings),
      toggle("notify_healthy", t("Also tell me when an update did no harm"), settings),
    ),
    appearance(settings),
    offer && card(t("Port"), offer),
    card(t("Muted findings"), ...(muted.length > 0 ? muted : [aside(t("None."))])),
    card(t("Ignored environments"), ...(ignored.length > 0 ? ignored : [aside(t("None."))])),
    watchingView(report, folders),
  ];
}
