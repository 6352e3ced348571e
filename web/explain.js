/** @import {Finding, Rehearsal, Report, View} from "./types.js" */
/** @import {Attributes, Handler} from "./dom.js" */
import { get, post, Refused } from "./api.js";
import { element } from "./dom.js";
import { wholeFinding } from "./finding.js";
import { reasonFor, redraw, refine } from "./page.js";
import { t } from "./text.js";
import { aside, button, choice, environmentOptions } from "./widgets.js";

const sizeLimit = 8 << 20;

// The log is kept out of the address, and so out of the browser's history.
let pasted = "";
/** @type {File | undefined} It is what Explain is about, until something is typed. */
let opened;
/** @type {Finding[]} */
let findings = [];
let remark = "";
let busy = false;

/**
 * @param {Blob} log
 * @param {string} path
 * @returns {Promise<void>}
 */
async function explain(log, path) {
  findings = [];
  busy = true;
  redraw();
  remark = log instanceof File ? log.name : "";
  try {
    if (log.size > sizeLimit) throw new Refused(t("log-larger-than-limit"));
    // A browser does not read a file again once it has changed.
    const bytes = await log.arrayBuffer().catch(() => Promise.reject(new Refused(t("file-changed-or-gone"))));
    findings = (await post("explain", { path }, new Blob([bytes]))).findings;
  } catch (error) {
    remark = t("that-did-not-work", reasonFor(error));
  }
  busy = false;
  redraw();
}

/**
 * @param {Report} report
 * @param {Finding} finding
 * @returns {Promise<Rehearsal | undefined>} The last one for that fault, in the environment that has it.
 */
async function rehearsalFor(report, { code, subject, signature }) {
  const holder = report.environments.find(({ findings: own }) => own.some((each) => each.signature === signature));
  /** @type {Rehearsal[]} */
  const rehearsals = holder ? (await get("mending", { path: holder.path })).rehearsals : [];
  return rehearsals.find((each) => each.code === code && each.subject === subject);
}

/** @type {View} */
export async function explainView(report, { path = "" }) {
  const submit = () => explain(opened ?? new Blob([pasted]), path);
  /** @type {Attributes} */
  const box = {
    rows: "9",
    spellcheck: "false",
    "aria-label": t("error-log"),
    placeholder: "Could not load dynamic library 'libcudnn.so.8' …",
    oninput: ({ target }) => {
      pasted = target.value;
      opened = undefined;
    },
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(),
  };
  /** @type {Handler} */
  const onchange = ({ target }) => {
    opened = target.files[0] ?? opened;
    target.value = ""; // Or choosing the same file again would be no change.
    return submit();
  };
  const rehearsals = await Promise.all(findings.map((finding) => rehearsalFor(report, finding)));
  const places = [["", t("work-out-from-log")], ...environmentOptions(report, path)];
  return [
    element("h1", {}, t("explain-an-error")),
    aside(t("paste-what-program-printed")),
    element(
      "section",
      { class: "card" },
      element("textarea", box, pasted),
      element(
        "div",
        { class: "row" },
        button(t("explain"), submit, { class: "primary" }),
        element("label", { class: "button" }, t("open-a-file"), element("input", { type: "file", class: "offscreen", onchange })),
        choice(t("environment"), places, path, (value) => refine({ path: value })),
      ),
    ),
    element("p", { role: "status", class: "remark" }, busy ? t("reading") : remark),
    ...findings.map((finding, index) => element("section", { class: "card answer" }, wholeFinding(finding, { cause: true, rehearsal: rehearsals[index] }))),
  ];
}
