/** @import {Incident} from "./types.js" */
import { badge, element, moment } from "./dom.js";
import { findingView } from "./finding.js";

/**
 * @param {Incident} incident
 * @returns {HTMLElement[]}
 */
export function incidentView(incident) {
  const resolved = incident.resolved_at;
  const unsure = incident.findings.every(({ finding }) => !finding.cause?.narrowed) && incident.changes.length > 1;
  return [
    element("h1", {}, incident.summary),
    element(
      "p",
      { class: "heading" },
      resolved ? badge("ok", "resolved") : badge("broken", "open"),
      element(
        "span",
        {},
        `Incident ${incident.id}, opened `,
        moment(incident.opened_at),
        ...(resolved ? [", resolved ", moment(resolved)] : []),
      ),
    ),
    element(
      "section",
      { class: "card" },
      element("h2", {}, unsure ? "What changed (any of these may be the cause)" : "What changed"),
      element("ul", {}, ...incident.changes.map((change) => element("li", {}, change.summary))),
    ),
    ...incident.findings.map(({ environment, name, open, finding }) =>
      element(
        "section",
        { class: open ? "card" : "card past" },
        element(
          "div",
          { class: "title" },
          element("h2", {}, open ? `What broke in ${name}` : `What was broken in ${name}`),
          element("span", { class: "path muted" }, environment),
        ),
        findingView(finding, environment, open ? "full" : "past"),
      ),
    ),
  ];
}
