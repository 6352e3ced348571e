/** The agent answered, but with an error. */
export class Refused extends Error {}

/**
 * @param {string} route
 * @param {"GET" | "POST"} [method]
 * @returns {Promise<any>}
 */
export async function call(route, method = "GET") {
  const response = await fetch(`/api/v1/${route}`, { method });
  const body = await response.json();
  if (!response.ok) throw new Refused(body.error);
  return body;
}

/**
 * Calls `changed` whenever the agent has news, and when it stops or starts answering. A hidden tab
 * lets go of its stream, since a browser opens only six connections to one host.
 * @param {() => void} changed
 * @returns {void}
 */
export function follow(changed) {
  /** @type {EventSource | undefined} */
  let stream;
  const reconnect = () => {
    stream?.close();
    if (document.hidden) return;
    const current = (stream = new EventSource("/api/v1/events"));
    current.onmessage = changed;
    current.onerror = () => {
      changed();
      // The browser tries again by itself, unless the stream was refused.
      if (current.readyState === EventSource.CLOSED) setTimeout(reconnect, 3000);
    };
  };
  document.addEventListener("visibilitychange", reconnect);
  reconnect();
}
