/** @import {TimelineEvent} from "./types.js" */
import { badge, counted, element, foldable, moment } from "./dom.js";

export const timelineLength = 200;

/**
 * @param {TimelineEvent} event
 * @returns {HTMLElement}
 */
function eventView(event) {
  if (event.kind !== "changed") {
    return element(
      "li",
      {},
      moment(event.at),
      event.kind === "opened" ? badge("broken", "broke") : badge("ok", "resolved"),
      element("a", { href: `#/incidents/${event.incident}` }, event.summary),
    );
  }
  const all = element("ul", {}, ...event.changes.map((change) => element("li", {}, change.summary)));
  return element(
    "li",
    {},
    moment(event.at),
    badge("note", "changed"),
    element(
      "div",
      {},
      element("b", {}, `${event.name}: `),
      event.summary,
      event.changes.length > 1 && foldable(`scan ${event.scan}`, [counted(event.changes.length, "change")], all),
    ),
  );
}

/**
 * @param {TimelineEvent[]} events
 * @returns {HTMLElement[]}
 */
export function timelineView(events) {
  const parts = [
    element("h1", {}, "Timeline"),
    events.length === 0
      ? element("p", {}, "Nothing has happened yet.")
      : element("ol", { class: "card timeline" }, ...events.map(eventView)),
  ];
  if (events.length === timelineLength) {
    parts.push(element("p", { class: "muted" }, "For older events: ", element("code", {}, "gpuvigil history --limit 1000")));
  }
  return parts;
}
