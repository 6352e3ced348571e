/** @import {TimelineEvent, View} from "./types.js" */
import { get } from "./api.js";
import { element } from "./dom.js";
import { address, refine } from "./page.js";
import { fits, t } from "./text.js";
import { aside, badge, button, choice, command, environmentOptions, filterBox, foldable, list, moment } from "./widgets.js";

const firstEvents = 200;
const mostEvents = 1000;

/**
 * @param {TimelineEvent} event
 * @returns {HTMLElement}
 */
function eventView({ kind, at, name, environment, summary, scan, incident, changes }) {
  const attributes = { "data-key": `${kind} ${scan} ${incident}` };
  if (kind !== "changed") {
    const mark = kind === "opened" ? badge("broken", t("broke")) : kind === "gone" ? badge("gone") : badge("ok", t("resolved"));
    return element("li", attributes, moment(at), mark, element("a", { href: address(`incidents/${incident}`) }, summary));
  }
  const all = () => [list(changes.map((change) => change.summary))];
  const comparable = environment && changes[0].kind !== "environment";
  return element(
    "li",
    attributes,
    moment(at),
    badge("note", t("changed")),
    element(
      "div",
      {},
      element("b", {}, `${name}: `),
      summary,
      " ",
      comparable && element("a", { class: "minor", href: address("compare", { right: environment, to: String(scan) }) }, t("Compare")),
      changes.length > 3 && foldable(`scan ${scan}`, [t("{0} changes", changes.length)], all),
    ),
  );
}

/** @type {View} */
export async function timelineView(report, query) {
  const { environment = "", kind = "", q, all } = query;
  const limit = all ? mostEvents : firstEvents;
  /** @type {TimelineEvent[]} */
  const events = (await get("timeline", { limit: String(limit), kind, ...(environment && { environment }) })).events;
  const shown = events.filter((event) => fits(q, [event.name, event.summary, ...event.changes.map((change) => change.summary)]));
  const places = [["", t("All")], ...environmentOptions(report, environment)];
  const kinds = [["", t("All")], ["incidents", t("Incidents")], ["changes", t("Changes")]];
  const filtered = environment || kind || q;
  return [
    element("h1", {}, t("Timeline")),
    element(
      "div",
      { class: "toolbar" },
      filterBox(t("Filter by text"), q),
      choice(t("Environment"), places, environment, (value) => refine({ environment: value })),
      choice(t("Kind"), kinds, kind, (value) => refine({ kind: value })),
    ),
    shown.length > 0
      ? element("ol", { class: "card rows timeline" }, ...shown.map(eventView))
      : aside(filtered ? t("No event fits these filters.") : t("Nothing has happened yet.")),
    events.length === limit &&
      element(
        "div",
        { class: "toolbar" },
        aside(t("Only the latest {0} events are looked at.", limit)),
        all ? command("gpuvigil history --limit 100000") : button(t("Show older ones"), () => refine({ all: "1" })),
      ),
  ];
}
