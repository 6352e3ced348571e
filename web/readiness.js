/** @import {EnvironmentDetails, DetailedFramework, Run, Step} from "./types.js" */
/** @import {Child} from "./dom.js" */
import { element } from "./dom.js";
import { t } from "./text.js";
import { aside, badge, card, table } from "./widgets.js";

/**
 * @param {DetailedFramework} framework
 * @returns {Child[][]}
 */
function cuptiRows({ name, libraries }) {
  return libraries
    .filter((library) => library.component === "cupti")
    .map(({ path, usable, loaded, missing_symbols: missing, ...library }) => {
      const label = t("cupti-for", name);
      if (!usable) return [label, badge("warning", path ? t("not-usable") : t("not-found")), path || library.name];
      if (missing.length > 0) return [label, badge("warning", t("unusable")), t("it-lacks", missing.join(", "))];
      return [label, loaded ? badge("ok", t("loads")) : badge("unknown", t("found-not-loaded")), element("span", { class: "path" }, path)];
    });
}

/**
 * @param {Step} step
 * @returns {string}
 */
function whySkipped(step) {
  /** @type {Record<string, string>} */
  const reasons = {
    "no-gpu": t("finds-no-gpu-if"),
    "gpu-in-use": t("gpu-may-use-agent"),
    "not-offered": t("framework-or-release-cannot"),
  };
  return step.message || (reasons[step.left_out] ?? "");
}

/**
 * Each step with its outcome. Those with the same reason share a line.
 * @param {Step[]} steps
 * @returns {HTMLElement}
 */
function stepsView(steps) {
  /** @type {Record<string, string>} */
  const titles = {
    import: t("import"),
    devices: t("list-devices"),
    array: t("pass-an-array"),
    compute: t("matrix-product"),
    convolve: t("convolution"),
    profile: t("trace-a-kernel"),
    compile: t("compile-a-kernel"),
  };
  /** @type {Map<string, HTMLElement[]>} */
  const byReason = new Map();
  for (const step of steps) {
    const title = [titles[step.name] ?? step.name, step.gpu].filter(Boolean).join(" · ");
    const skipped = step.ending === "skipped";
    const mark = step.ending === "ok" ? badge("ok", title) : skipped ? badge("note", t("skipped.named", title)) : badge("broken", t("failed.named", title));
    const reason = skipped ? whySkipped(step) : step.message;
    byReason.set(reason, [...(byReason.get(reason) ?? []), mark]);
  }
  const groups = [...byReason].flatMap(([reason, marks]) => [element("p", { class: "row" }, ...marks), reason && aside(reason)]);
  return element("div", { class: "steps" }, ...groups);
}

/**
 * It is green only if it computed on a GPU.
 * @param {DetailedFramework} framework
 * @param {Run | undefined} run
 * @returns {Child[]}
 */
function runRow({ name }, run) {
  const label = t("really-run", name);
  if (!run) return [label, badge("unknown", t("not-run")), t("not-run-since-last")];
  const failed = run.steps.filter((step) => step.ending !== "ok" && step.ending !== "skipped");
  const compute = run.steps.find((step) => step.name === "compute");
  let result = badge("unknown", compute?.left_out === "no-gpu" ? t("no-gpu-found") : t("not-tried-gpu"));
  if (compute?.ending === "ok") result = badge("ok", t("runs-on-the-gpu"));
  if (failed.length > 0) result = badge("warning", t("partly-works"));
  if (failed.some((step) => !step.gpu && step.name !== "profile" && step.name !== "compile")) result = badge("broken", t("fails"));
  return [label, result, stepsView(run.steps)];
}

/**
 * @param {EnvironmentDetails} details
 * @returns {HTMLElement | false}
 */
export function readinessView({ frameworks, runs, profiling_restricted: restricted, profile_plugin: plugin }) {
  const rows = frameworks.flatMap((each) => [runRow(each, runs.find((run) => run.module === each.module)), ...cuptiRows(each)]);
  if (restricted) rows.push([t("driver"), badge("warning", t("restricted")), t("allows-profiling-only-administrators")]);
  if (plugin || frameworks.some((each) => each.module === "tensorflow")) {
    rows.push([t("tensorboard-s-profile-plugin"), plugin ? badge("ok", t("installed")) : badge("note", t("not-installed")), plugin]);
  }
  return rows.length > 0 && card(t("ready-run-profile"), table([t("part"), t("result"), t("detail")], rows));
}
