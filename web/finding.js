/** @import {Cause, Finding, Fix} from "./types.js" */
import { badge, element, foldable, moment } from "./dom.js";

/**
 * @param {string} line
 * @param {string} label
 * @param {string} key
 * @returns {HTMLElement}
 */
function commandView(line, label, key) {
  const command = element("code", {}, line);
  const copy = element("button", { type: "button", "data-key": `${key} ${label}` }, label);
  copy.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(command);
    await navigator.clipboard.writeText(line);
    copy.textContent = "Copied";
  });
  return element("div", { class: "command" }, command, copy);
}

/**
 * @param {Fix} fix
 * @param {string} lead
 * @param {string} key
 * @returns {HTMLElement}
 */
function fixView(fix, lead, key) {
  const { powershell, cmd } = fix.shells ?? { powershell: fix.shell, cmd: fix.shell };
  const commands =
    powershell === cmd
      ? [commandView(fix.shell, "Copy", key)]
      : [commandView(powershell, "Copy for PowerShell", key), commandView(cmd, "Copy for cmd", key)];
  return element("div", { class: "fix" }, element("p", {}, element("b", {}, `${lead} `), fix.summary), ...commands);
}

/**
 * @param {Cause} cause
 * @returns {HTMLElement}
 */
function causeView(cause) {
  const several = !cause.narrowed && cause.changes.length > 1;
  const lead = cause.likely ? "Likely cause" : several ? "Cause: one of these" : "Cause";
  return element(
    "div",
    { class: "cause" },
    element("p", {}, element("b", {}, lead), " at ", moment(cause.at)),
    element("ul", {}, ...cause.changes.map((change) => element("li", {}, change.summary))),
  );
}

/**
 * A problem shows its cause and first fix at once; a note, only its summary.
 * @param {Finding} finding
 * @param {string} place Tells it from the same finding elsewhere.
 * @param {"brief" | "full" | "past"} mode
 * @returns {HTMLElement}
 */
export function findingView(finding, place, mode) {
  const key = `${place} ${finding.code} ${finding.subject}`;
  const heading = [badge(finding.severity), element("span", { class: "summary" }, finding.summary)];
  const cause = finding.cause && causeView(finding.cause);
  const evidence = element("ul", { class: "evidence" }, ...finding.evidence.map((line) => element("li", {}, line)));
  const [first, ...others] = (mode === "past" ? [] : finding.fixes).map((fix, index) =>
    fixView(fix, index > 0 ? "Or:" : fix.undo ? "Undo:" : "Fix:", `${key} ${index}`),
  );
  const code = element("p", { class: "muted" }, "Code: ", element("code", {}, finding.code));
  const minor = finding.severity === "note" && !finding.regression && !finding.inconclusive;

  if (mode === "brief" && minor) {
    return element("div", { class: "finding" }, foldable(key, heading, evidence, first, ...others, code));
  }
  const title = element("p", { class: "heading" }, ...heading);
  if (mode !== "brief") return element("div", { class: "finding" }, title, first, evidence, ...others, code);
  const more = foldable(key, [others.length > 0 ? "Evidence and other fixes" : "Evidence"], evidence, ...others, code);
  if (finding.regression) title.append(element("a", { href: `#/incidents/${finding.incident}` }, "Open incident"));
  return element("div", { class: "finding" }, title, cause, first, more);
}
