// Asking the server, and hearing from it.

const RETRY_MILLISECONDS = 2000;

export class Refusal extends Error {
  constructor(status, { error, hint }) {
    super([error, hint].filter(Boolean).join(". "));
    this.status = status;
  }
}

/** Throws a `Refusal`, whose status is 0 where nothing answered. */
export async function ask(route, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  let response, body;
  try {
    response = await fetch(`api/${route}?${query}`);
    body = await response.json();
  } catch {
    const error = response ? "the server failed" : "the server is not answering";
    throw new Refusal(response?.status ?? 0, { error, hint: response && "Its terminal says why." });
  }
  if (!response.ok) throw new Refusal(response.status, body);
  return body;
}

/** Only while the page is in sight: a browser gives one server six connections, among all its tabs. */
export function listen({ onHello, onChange, onLost }) {
  let events, retry;
  const connect = () => {
    events?.close();
    clearTimeout(retry);
    if (document.hidden) return;
    events = new EventSource("api/events");
    events.addEventListener("hello", (event) => onHello(JSON.parse(event.data)));
    events.addEventListener("change", onChange);
    events.addEventListener("error", () => {
      const wasRefused = events.readyState === EventSource.CLOSED;
      onLost(wasRefused);
      // A browser tries again by itself after silence, but not after a refusal.
      if (wasRefused) retry = setTimeout(connect, RETRY_MILLISECONDS);
    });
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}
