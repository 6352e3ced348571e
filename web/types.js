// The API's documents, as far as the dashboard reads them. schema/report.schema.json has them whole.

/** @typedef {"ok" | "warning" | "broken" | "unknown"} Status */
/** @typedef {{kind: string, name: string, summary: string}} Change */
/** @typedef {{at: string, changes: Change[], likely: boolean, narrowed: boolean}} Cause */
/** @typedef {{summary: string, shell: string, shells?: {powershell: string, cmd: string}, undo: boolean}} Fix */

/**
 * @typedef {object} Finding
 * @property {string} code
 * @property {"error" | "warning" | "note"} severity
 * @property {string} subject
 * @property {string} summary
 * @property {string[]} evidence
 * @property {Fix[]} fixes
 * @property {boolean} regression
 * @property {boolean} inconclusive
 * @property {Cause | null} cause
 * @property {number} incident
 */

/** @typedef {{name: string, need: string, path: string, version: string, usable: boolean}} Library */
/** @typedef {{name: string, version: string, cuda: string, cudnn: string, libraries: Library[]}} Framework */

/**
 * @typedef {object} Environment
 * @property {string} path
 * @property {string} name
 * @property {Status} status
 * @property {string} python_version
 * @property {boolean} trusted
 * @property {string | null} checked_at
 * @property {number} package_count
 * @property {Framework[]} frameworks
 * @property {Finding[]} findings
 */

/**
 * @typedef {object} Machine
 * @property {boolean} gpu_expected
 * @property {string} kernel_driver
 * @property {{version: string, cuda_version: string, gpus: {name: string, capability: string}[]}} driver
 * @property {{root: string, version: string, cudnn: string}[]} toolkits
 * @property {{root: string, version: string}[]} cudnn
 * @property {string} default_toolkit
 * @property {Finding[]} findings
 */

/**
 * @typedef {object} Report
 * @property {Status} status
 * @property {boolean} scanning
 * @property {boolean} paused
 * @property {string[]} notices
 * @property {Machine} machine
 * @property {Environment[]} environments
 */

/**
 * @typedef {object} Incident
 * @property {number} id
 * @property {string} summary
 * @property {string} opened_at
 * @property {string | null} resolved_at
 * @property {Change[]} changes
 * @property {{environment: string, name: string, open: boolean, finding: Finding}[]} findings
 */

/**
 * @typedef {object} TimelineEvent
 * @property {"changed" | "opened" | "resolved"} kind
 * @property {string} at
 * @property {string} name
 * @property {string} summary
 * @property {number} scan
 * @property {number} incident
 * @property {Change[]} changes
 */

export {};
