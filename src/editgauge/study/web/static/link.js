// Talking to the server, through the rater's own link.

const RETRY_MS = 1500;
const TIMEOUT_MS = 15000;

export const pause = () => new Promise((resume) => setTimeout(resume, RETRY_MS));
export const pictureUrl = (item, name) => `${location.pathname}/pictures/${item.key}/${name}`;

/**
 * Send a request until the server settles it, and return `{ state, conflict }`. Sending again is
 * safe: the revision in the body lets the server count it once.
 */
export async function send(route, body, onTrouble) {
  const request = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  for (;;) {
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const reply = await fetch(`${location.pathname}/${route}`, { ...request, signal });
      if (reply.ok || reply.status === 409) {
        return { state: await reply.json(), conflict: !reply.ok };
      }
      onTrouble((await reply.text()).slice(0, 200));
    } catch {
      onTrouble("No connection. Trying again: keep this page open.");
    }
    await pause();
  }
}
