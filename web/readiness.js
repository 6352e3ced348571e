/** @import {EnvironmentDetails, DetailedFramework, Run} from "./types.js" */
/** @import {Child} from "./dom.js" */
import { element } from "./dom.js";
import { t } from "./text.js";
import { badge, card, table } from "./widgets.js";

/**
 * @param {DetailedFramework} framework
 * @returns {Child[][]}
 */
function cuptiRows({ name, libraries }) {
  return libraries
    .filter((library) => library.component === "cupti")
    .map(({ path, usable, loaded, missing_symbols: missing, ...library }) => {
      const label = t("CUPTI for {0}", name);
      if (!usable) return [label, badge("warning", path ? t("Not usable") : t("Not found")), path || library.name];
      if (missing.length > 0) return [label, badge("warning", t("unusable")), t("It lacks {0}.", missing.join(", "))];
      return [label, loaded ? badge("ok", t("loads")) : badge("unknown", t("found, not loaded")), element("span", { class: "path" }, path)];
    });
}

/**
 * @param {DetailedFramework} framework
 * @param {Run | undefined} run
 * @returns {Child[]}
 */
function runRow({ name }, run) {
  /** @type {Record<string, string>} */
  const titles = { import: t("import"), devices: t("list devices"), array: t("pass an array"), compute: t("1 + 2 on the GPU"), profile: t("start the profiler") };
  const label = t("{0}, really run", name);
  if (!run) return [label, badge("unknown", t("not run")), t("It has not been run since the last change.")];
  const failed = run.steps.find((step) => step.ending !== "ok" && step.ending !== "skipped");
  if (failed) return [label, badge("broken", t("fails")), `${titles[failed.name] ?? failed.name}: ${failed.message}`];
  const steps = Object.entries(titles).map(([step, title]) =>
    run.steps.some((each) => each.name === step && each.ending === "ok") ? badge("ok", title) : badge("note", t("{0}: skipped", title)),
  );
  return [label, badge("ok", t("runs")), element("span", { class: "row" }, ...steps)];
}

/**
 * @param {EnvironmentDetails} details
 * @returns {HTMLElement | false}
 */
export function readinessView({ frameworks, runs, profiling_restricted: restricted, profile_plugin: plugin }) {
  const rows = frameworks.flatMap((each) => [runRow(each, runs.find((run) => run.module === each.module)), ...cuptiRows(each)]);
  if (restricted) rows.push([t("Driver"), badge("warning", t("restricted")), t("It allows profiling only to administrators.")]);
  if (plugin || frameworks.some((each) => each.module === "tensorflow")) {
    rows.push([t("TensorBoard's profile plugin"), plugin ? badge("ok", t("installed")) : badge("note", t("not installed")), plugin]);
  }
  return rows.length > 0 && card(t("Ready to run and to profile"), table([t("Part"), t("Result"), t("Detail")], rows));
}
