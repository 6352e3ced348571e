/** @import {TimelineEvent, View} from "./types.js" */
import { get } from "./api.js";
import { element } from "./dom.js";
import { address, refine, there } from "./page.js";
import { fits, t } from "./text.js";
import { aside, badge, button, choice, command, environmentOptions, filterBox, foldable, hostChip, list, moment } from "./widgets.js";

const firstEvents = 200;
const mostEvents = 1000;

/**
 * @param {TimelineEvent} event
 * @returns {HTMLElement}
 */
function eventView({ kind, at, name, environment, summary, scan, incident, changes, host = "" }) {
  const attributes = { "data-key": `${host} ${kind} ${scan} ${incident}` };
  if (kind !== "changed") {
    const mark = kind === "opened" ? badge("broken", t("broke")) : kind === "gone" ? badge("gone") : kind === "dropped" ? badge("unknown", t("no longer tried")) : badge("ok", t("resolved"));
    return element("li", attributes, moment(at), mark, element("div", {}, hostChip(host), element("a", { href: address(`incidents/${incident}`, there({}, host)) }, summary)));
  }
  const all = () => [list(changes.map((change) => change.summary))];
  const comparable = environment && changes[0]?.kind !== "environment";
  return element(
    "li",
    attributes,
    moment(at),
    badge("note", t("changed")),
    element(
      "div",
      {},
      hostChip(host),
      element("b", {}, `${name}: `),
      summary,
      " ",
      comparable && element("a", { class: "minor", href: address("compare", there({ right: environment, to: String(scan) }, host)) }, t("Compare")),
      changes.length > 3 && foldable(`${host} scan ${scan}`, [t("{0} changes", changes.length)], all),
    ),
  );
}

/**
 * @param {string} host
 * @param {Record<string, string>} question
 * @returns {Promise<TimelineEvent[]>}
 */
async function eventsOf(host, question) {
  /** @type {TimelineEvent[]} */
  const events = (await get("timeline", there(question, host))).events;
  return events.map((event) => ({ ...event, host }));
}

/** @type {View} */
export async function timelineView(report, query) {
  const { environment = "", kind = "", q, all } = query;
  const limit = all ? mostEvents : firstEvents;
  const question = { limit: String(limit), kind, ...(environment && { environment }) };
  const others = query.host || environment ? [] : report.hosts.filter((each) => each.connected);
  const events = await eventsOf(query.host ?? "", question);
  const missing = report.hosts.filter((each) => !each.connected && !environment).map((each) => each.name);
  await Promise.all(others.map(({ host, name }) => eventsOf(host, question).then((more) => events.push(...more), () => missing.push(name))));
  if (others.length > 0) events.sort((a, b) => Date.parse(b.at) - Date.parse(a.at)).splice(limit);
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
    missing.length > 0 && aside(t("The events of {0} are missing, since it cannot be reached.", missing.join(", "))),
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
