/** @import {Report} from "./types.js" */
import { call, follow, Refused } from "./api.js";
import { element, required } from "./dom.js";
import { incidentView } from "./incident.js";
import { headline, overview } from "./overview.js";
import { timelineLength, timelineView } from "./timeline.js";

const main = required("main");
const pause = required("#pause");
let paused = false;
let latestRequest = 0;
let drawn = "";

/**
 * @param {string[]} notices
 * @returns {void}
 */
function showNotices(notices) {
  required("#notices").replaceChildren(...notices.map((notice) => element("p", {}, notice)));
}

/**
 * @param {string} route
 * @returns {void}
 */
function send(route) {
  call(route, "POST").then(refresh, (error) => showNotices([`That did not work: ${error.message}`]));
}

/**
 * @param {Report} report
 * @returns {Promise<HTMLElement[]>}
 */
async function currentView(report) {
  const incident = /^#\/incidents\/(\d+)$/.exec(location.hash);
  try {
    if (incident) return incidentView((await call(`incidents/${incident[1]}`)).incident);
    if (location.hash === "#/timeline") return timelineView((await call(`timeline?limit=${timelineLength}`)).events);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return [element("h1", {}, error.message), element("a", { href: "#/timeline" }, "See the timeline")];
  }
  return overview(report, send);
}

/**
 * Leaves the page alone if it would look the same, so that a selection survives.
 * @param {HTMLElement[]} view
 * @returns {void}
 */
function draw(view) {
  const markup = view.map((part) => part.outerHTML.replaceAll(' open=""', "")).join("");
  if (markup === drawn) return;
  drawn = markup;
  const focused = document.activeElement?.getAttribute("data-key");
  main.replaceChildren(...view);
  for (const each of main.querySelectorAll("[data-key]")) {
    if (each instanceof HTMLElement && each.dataset.key === focused) each.focus();
  }
}

/**
 * @param {Report} report
 * @returns {void}
 */
function showState(report) {
  paused = report.paused;
  pause.textContent = paused ? "Resume" : "Pause";
  required("#activity").textContent = paused ? "Paused" : report.scanning ? "Checking…" : "Watching";
  document.title = `${headline(report)} · gpuvigil`;
  showNotices(paused ? ["Paused: changes are not checked until you resume.", ...report.notices] : report.notices);
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.getAttribute("href") === (location.hash || "#/") ? "page" : "false");
  }
}

/** @returns {Promise<void>} */
async function refresh() {
  const request = ++latestRequest;
  try {
    const report = await call("status");
    const view = await currentView(report);
    if (request !== latestRequest) return;
    document.body.classList.remove("disconnected");
    showState(report);
    draw(view);
  } catch {
    if (request !== latestRequest) return;
    document.body.classList.add("disconnected");
    document.title = "Disconnected · gpuvigil";
    required("#activity").textContent = "Disconnected";
    showNotices(["The agent does not answer, so this page may be out of date. It reconnects when the agent is back."]);
  }
}

pause.addEventListener("click", () => send(paused ? "resume" : "pause"));
required("#check").addEventListener("click", () => send("check"));
window.addEventListener("hashchange", refresh);
follow(refresh);
refresh();
