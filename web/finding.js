/** @import {Cause, Finding, Fix, Rehearsal} from "./types.js" */
/** @import {Child} from "./dom.js" */
import { element } from "./dom.js";
import { act, address, hostName, there } from "./page.js";
import { t, timeText } from "./text.js";
import { aside, badge, button, command, foldable, list } from "./widgets.js";

/**
 * @param {Finding} finding
 * @returns {boolean}
 */
export function needsAttention(finding) {
  return !finding.muted && (finding.severity !== "note" || finding.regression || finding.inconclusive);
}

/**
 * @param {Fix} fix
 * @returns {HTMLElement[]}
 */
function commandsOf(fix) {
  const { powershell, cmd } = fix.shells ?? { powershell: fix.shell, cmd: fix.shell };
  if (hostName()) return [aside(t("type-this-on", hostName())), command(fix.shell)];
  return powershell === cmd ? [command(fix.shell)] : [command(powershell, t("copy-for-powershell")), command(cmd, t("copy-for-cmd"))];
}

/**
 * What `gpuvigil fix` last saw on a copy of the environment.
 * @param {Fix} first The fix that is shown above.
 * @param {Rehearsal | undefined} rehearsal
 * @returns {HTMLElement | false}
 */
function rehearsalView(first, rehearsal) {
  if (!rehearsal || rehearsal.result === "not-rehearsed") {
    const how = t("terminal-gpuvigil-fix-tries");
    return first.automatic && step(t("rehearsal"), element("p", {}, badge("unknown", t("not-rehearsed"))), aside(how));
  }
  const { fix, rejected, at } = rehearsal;
  const passed = fix
    ? [badge("ok", t("passed")), t("copy-mended-fault-broke", timeText(at), fix.summary)]
    : [badge("broken", t("failed")), t("no-fix-passed-copy", timeText(at))];
  return step(
    t("rehearsal"),
    element("p", { class: "heading" }, passed[0], element("span", {}, passed[1])),
    ...(fix && fix.shell !== first.shell ? commandsOf(fix) : []),
    rejected.length > 0 && list(rejected.map(({ summary, reason }) => t("did-not-pass-since", summary, reason)), "evidence"),
    fix && aside(t("terminal-gpuvigil-fix-apply")),
  );
}

/**
 * @param {Fix} fix
 * @param {number} index
 * @param {Finding} finding
 * @returns {HTMLElement}
 */
function fixView(fix, index, finding) {
  const lead = index > 0 ? t("or") : fix.undo ? t("undo") : t("fix");
  const lastGood = fix.proven && finding.cause?.last_good;
  return step(
    lead,
    element("p", {}, fix.summary),
    ...commandsOf(fix),
    lastGood
      ? aside(t("returns-state-seen-work", timeText(lastGood)))
      : fix.automatic && aside(t("untried-state-not-seen")),
    ...fix.caveats.map((caveat) => element("p", { class: "caveat" }, caveat)),
  );
}

/**
 * One labelled part of a finding.
 * @param {string} label
 * @param {...Child} children
 * @returns {HTMLElement}
 */
function step(label, ...children) {
  return element("div", { class: "step" }, element("b", {}, label), element("div", {}, ...children));
}

/**
 * @param {Cause} cause
 * @returns {HTMLElement}
 */
function causeView(cause) {
  const several = !cause.narrowed && cause.changes.length > 1;
  // A library's move is the effect of the other changes, and the evidence tells of it.
  const own = cause.changes.filter((change) => change.kind !== "library");
  const changes = own.length > 0 ? own : cause.changes;
  const lines = changes.slice(0, 6).map((change) => change.summary);
  if (changes.length > lines.length) lines.push(t("and-more", changes.length - lines.length));
  return step(
    cause.likely ? t("likely-cause") : t("cause"),
    list(lines, "plain"),
    aside(several ? t("one-of-these-at", timeText(cause.at)) : cause.noticed ? t("noticed-at", timeText(cause.at)) : t("at", timeText(cause.at))),
  );
}

/**
 * @param {Finding} finding
 * @param {string | undefined} path Its environment, if it can be muted from here.
 * @returns {HTMLElement}
 */
function footer(finding, path) {
  const { code, subject, muted } = finding;
  const which = there({ path: path ?? "", code, subject });
  const toggle = () => act(muted ? "unmute" : "mute", which);
  return element(
    "p",
    { class: "row muted" },
    element("code", {}, code),
    path !== undefined && button(muted ? t("unmute") : t("mute-until-it-changes"), toggle, { class: "small" }),
  );
}

/**
 * @param {Finding} finding
 * @returns {HTMLElement[]}
 */
function heading(finding) {
  const mark = finding.muted ? badge("note", t("muted")) : badge(finding.severity);
  return [mark, element("span", { class: "summary" }, finding.summary)];
}

/**
 * @param {Finding} finding
 * @returns {HTMLElement}
 */
function evidenceView(finding) {
  return step(t("evidence"), list(finding.evidence, "evidence"));
}

/**
 * As it stands now. A problem shows its cause and first fix at once, unless it is `folded`; a note, only
 * its summary.
 * @param {Finding} finding
 * @param {string} path
 * @param {boolean} [folded]
 * @returns {HTMLElement}
 */
export function currentFinding(finding, path, folded = false) {
  const key = `${hostName()} ${path} ${finding.code} ${finding.subject}`;
  const fixes = () => finding.fixes.map((fix, index) => fixView(fix, index, finding));
  const front = () => [finding.cause && causeView(finding.cause), ...fixes().slice(0, 1)];
  const back = () => [evidenceView(finding), ...fixes().slice(1), footer(finding, path)];
  const attributes = { class: "finding", "data-key": key };
  const incident = finding.regression && element("a", { href: address(`incidents/${finding.incident}`, there()) }, t("open-incident"));
  if (folded || !needsAttention(finding)) {
    const whole = foldable(`${key} all`, heading(finding), () => [...front(), ...back()]);
    return element("div", { ...attributes, class: "finding folded" }, whole, incident);
  }
  return element(
    "div",
    attributes,
    element("p", { class: "heading" }, ...heading(finding), incident),
    ...front(),
    foldable(key, [finding.fixes.length > 1 ? t("evidence-and-other-fixes") : t("evidence")], back),
  );
}

/**
 * One whose evidence and fixes stand further up, under another name.
 * @param {Finding} finding
 * @param {string} other That name.
 * @param {string | undefined} path
 * @returns {HTMLElement}
 */
export function repeatedFinding(finding, other, path) {
  const where = aside(t("details-same-as-for", other));
  return element("div", { class: "finding" }, element("p", { class: "heading" }, ...heading(finding)), where, footer(finding, path));
}

/**
 * With nothing folded away.
 * @param {Finding} finding
 * @param {{cause?: boolean, fixes?: boolean, path?: string, rehearsal?: Rehearsal, rollback?: Fix | null}} parts
 * @returns {HTMLElement}
 */
export function wholeFinding(finding, { cause = false, fixes = true, path, rehearsal, rollback }) {
  const [first, ...others] = fixes ? finding.fixes.map((fix, index) => fixView(fix, index, finding)) : [];
  return element(
    "div",
    { class: "finding" },
    element("p", { class: "heading" }, ...heading(finding)),
    cause && finding.cause && causeView(finding.cause),
    first,
    first && rehearsalView(finding.fixes[0], rehearsal),
    rollback && step(t("roll-back"), element("p", {}, rollback.summary), ...commandsOf(rollback)),
    evidenceView(finding),
    ...others,
    footer(finding, path),
  );
}
