/** @import {Incident, Mending, View} from "./types.js" */
/** @import {Child} from "./dom.js" */
import { element } from "./dom.js";
import { repeatedFinding, wholeFinding } from "./finding.js";
import { address, ask, place, there } from "./page.js";
import { t } from "./text.js";
import { aside, badge, list, moment } from "./widgets.js";

/**
 * @param {string} state
 * @param {string} title
 * @param {string | null | undefined} at
 * @param {...Child} children
 * @returns {HTMLElement}
 */
function stage(state, title, at, ...children) {
  return element("li", { class: state }, element("p", { class: "row" }, element("b", {}, title), at && moment(at)), ...children);
}

/**
 * @param {Incident} incident
 * @returns {HTMLElement}
 */
function story({ findings, changes, gone, dropped, opened_at: openedAt, resolved_at: resolvedAt }) {
  const lastGood = findings[0].finding.cause?.last_good;
  const unsure = findings.every(({ finding }) => !finding.cause?.narrowed) && changes.length > 1;
  return element(
    "ol",
    { class: "card story" },
    lastGood
      ? stage("ok", t("Last good"), lastGood, aside(t("The last check before the change found no such fault.")))
      : stage("unknown", t("Last good"), null, aside(t("Not known: it had another fault before."))),
    stage(
      "broken",
      unsure ? t("One of these changes") : t("The change"),
      openedAt,
      list(changes.map((change) => change.summary), "plain"),
    ),
    gone
      ? stage("gone", t("Deleted"), resolvedAt, aside(t("The environment was deleted while it was broken.")))
      : dropped
      ? stage("unknown", t("No longer tried"), resolvedAt, aside(t("The test command was changed or removed. The fault was not seen to be mended.")))
      : resolvedAt
      ? stage("ok", t("Resolved"), resolvedAt, aside(t("The fault is no longer found.")))
      : stage("unknown", t("Still open"), null, aside(t("It closes by itself once the fault is gone."))),
  );
}

/** @type {View} */
export async function incidentView(report) {
  /** @type {Incident} */
  const incident = (await ask(`incidents/${encodeURIComponent(place().view.split("/")[1])}`)).incident;
  const paths = [...new Set(incident.findings.filter(({ open }) => open).map(({ environment }) => environment))];
  /** @type {Map<string, Mending | undefined>} */
  const mending = new Map();
  for (const path of paths) mending.set(path, await ask("mending", { path }).catch(() => undefined));
  /** @type {Map<string, string>} */
  const toldUnder = new Map();
  const sections = incident.findings.map(({ environment: path, name, open, closure, finding }, index) => {
    const isFirst = incident.findings.findIndex((each) => each.open && each.environment === path) === index;
    const rehearsal = mending.get(path)?.rehearsals.find(({ code, subject }) => code === finding.code && subject === finding.subject);
    const holder = path ? report.environments.find((each) => each.path === path) : report.machine;
    const now = open ? holder?.findings.find((each) => each.code === finding.code && each.subject === finding.subject) : undefined;
    const shown = now ?? finding;
    const rollback = isFirst ? mending.get(path)?.rollback : null;
    const details = JSON.stringify([shown.summary, shown.evidence, open && shown.fixes, rehearsal, rollback]);
    const other = toldUnder.get(details);
    if (!other) toldUnder.set(details, name);
    return element(
      "section",
      { class: open ? "card" : "card past" },
      element(
        "div",
        { class: "row" },
        element("h2", {}, open ? t("What broke in {0}", name) : t("What was broken in {0}", name)),
        closure === "gone" && badge("gone"),
        path && holder && element("a", { class: "path", href: address("environment", there({ path })) }, path),
      ),
      other ? repeatedFinding(shown, other, now && path) : wholeFinding(shown, { fixes: open, path: now && path, rehearsal, rollback }),
    );
  });
  return [
    element(
      "p",
      { class: "row kicker" },
      incident.gone ? badge("gone") : incident.dropped ? badge("unknown", t("no longer tried")) : incident.resolved_at ? badge("ok", t("resolved")) : badge("broken", t("open")),
      element("span", { class: "muted" }, t("Incident {0}", incident.id)),
    ),
    element("h1", {}, incident.summary),
    story(incident),
    ...sections,
  ];
}
