/** @import {Environment, Framework, Machine, Report} from "./types.js" */
import { badge, counted, element, foldable, moment } from "./dom.js";
import { findingView } from "./finding.js";

/** @type {Record<string, string>} */
const purposes = {
  import: "the import",
  gpu: "the GPU",
  operation: "cuDNN's operations",
  profiling: "profiling",
  optional: "extras",
  driver: "the driver",
};

/**
 * @param {Report} report
 * @returns {string}
 */
export function headline(report) {
  const total = report.environments.length;
  /** @param {string} status */
  const having = (status) => report.environments.filter((each) => each.status === status).length;
  /** @param {number} count */
  const share = (count) => `${count} of ${counted(total, "environment")}`;
  if (having("broken") > 0) return `${share(having("broken"))} ${having("broken") === 1 ? "is" : "are"} broken`;
  if (report.status === "broken") return "The GPU cannot be used";
  if (report.status === "warning") return "Something needs attention";
  if (report.status === "ok") return total === 1 ? "The environment is healthy" : `All ${total} environments are healthy`;
  if (report.scanning) return "Checking…";
  return total === 0 ? "No Python environment was found" : "Not everything could be checked";
}

/**
 * @param {Machine} machine
 * @returns {HTMLElement}
 */
function machineView(machine) {
  const { gpus, cuda_version: cuda } = machine.driver;
  const noGpu = machine.gpu_expected ? "None that the driver lists" : "None seen, so GPU findings are only notes";
  const toolkits = machine.toolkits.map(({ root, version, cudnn }) =>
    [`${version} at ${root}`, root === machine.default_toolkit && "default", cudnn && `with cuDNN ${cudnn}`]
      .filter(Boolean)
      .join(", "),
  );
  toolkits.push(...machine.cudnn.map(({ root, version }) => `cuDNN ${version} at ${root}`));
  /** @type {[string, string[], string][]} */
  const facts = [
    ["GPU", gpus.map((gpu) => `${gpu.name} (capability ${gpu.capability})`), noGpu],
    ["Driver", [machine.kernel_driver || machine.driver.version, cuda && `For CUDA up to ${cuda}`].filter(Boolean), "None running"],
    ["CUDA toolkits", toolkits, "None outside the environments"],
  ];
  const columns = facts.map(([term, values, otherwise]) =>
    element("div", {}, element("dt", {}, term), ...(values.length ? values : [otherwise]).map((v) => element("dd", {}, v))),
  );
  return element(
    "section",
    { class: "card", "aria-label": "This machine" },
    element("dl", {}, ...columns),
    ...machine.findings.map((finding) => findingView(finding, "machine", "brief")),
  );
}

/**
 * @param {Framework} framework
 * @param {string} path
 * @returns {HTMLElement}
 */
function librariesView(framework, path) {
  const needed = framework.libraries.filter((library) => library.need !== "optional");
  const usable = needed.filter((library) => library.usable).length;
  const rows = framework.libraries.map((library) =>
    element(
      "tr",
      {},
      element("td", {}, element("code", {}, library.name)),
      element("td", {}, purposes[library.need] ?? library.need),
      element("td", {}, library.version),
      element("td", { class: "path" }, library.path && !library.usable && "Does not load: ", library.path || "Not found"),
    ),
  );
  const titles = ["Asks for", "Needed for", "Version", "File"].map((title) => element("th", {}, title));
  return foldable(
    `${path} ${framework.name}`,
    [`GPU libraries: ${usable} of ${needed.length} found`],
    element("table", {}, element("thead", {}, element("tr", {}, ...titles)), element("tbody", {}, ...rows)),
  );
}

/**
 * @param {Environment} environment
 * @param {(route: string) => void} send
 * @returns {HTMLElement}
 */
function environmentView(environment, send) {
  const { path, frameworks, checked_at: checkedAt } = environment;
  const contents = [
    ...frameworks.map(({ name, version, cuda }) => `${name} ${version} (${cuda ? `CUDA ${cuda}` : "CPU"})`),
    environment.python_version && `Python ${environment.python_version}`,
    environment.python_version && counted(environment.package_count, "package"),
  ];
  const trust = element("button", { type: "button", "data-key": `trust ${path}` }, "Trust");
  trust.addEventListener("click", () => send(`environments/trust?path=${encodeURIComponent(path)}`));
  return element(
    "section",
    { class: `card environment ${environment.status}` },
    element(
      "div",
      { class: "title" },
      badge(environment.status),
      element("h2", {}, environment.name),
      element("span", {}, contents.filter(Boolean).join(" · ")),
      element("span", { class: "muted end" }, ...(checkedAt ? ["Checked ", moment(checkedAt)] : ["Not checked yet"])),
    ),
    environment.name !== path && element("p", { class: "path muted" }, path),
    !environment.trusted &&
      element("p", { class: "trust" }, "Found by searching, so it is only read. Trusting it lets its code run. ", trust),
    ...environment.findings.map((finding) => findingView(finding, path, "brief")),
    ...frameworks.filter((each) => each.libraries.length > 0).map((each) => librariesView(each, path)),
  );
}

/**
 * @param {Report} report
 * @param {(route: string) => void} send
 * @returns {HTMLElement[]}
 */
export function overview(report, send) {
  const cards = report.environments.map((environment) => environmentView(environment, send));
  if (cards.length === 0 && !report.scanning) {
    cards.push(element("p", {}, "Name one with ", element("code", {}, "gpuvigil envs add PATH"), "."));
  }
  return [element("h1", { class: report.status }, headline(report)), machineView(report.machine), ...cards];
}
