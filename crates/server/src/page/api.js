// Calls of the server, and their failures in plain words.

const PATIENCE_SECONDS = 8;

/** `isOutage` tells a failure that may pass from a refusal of the request. */
export class Trouble extends Error {
  constructor(message, { isOutage = false, needsToken = false } = {}) {
    super(message);
    Object.assign(this, { isOutage, needsToken });
  }
}

const outage = (cause) => new Trouble(`${cause} This page keeps trying.`, { isOutage: true });

export const setToken = (token) => sessionStorage.setItem("token", token.trim());

export async function ask(path, body, seconds = PATIENCE_SECONDS) {
  const token = sessionStorage.getItem("token");
  let response, text;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      // Any other character would make `fetch` throw, and is in no token.
      headers: token ? { authorization: `Bearer ${token.replace(/[^!-~]/g, "?")}` } : {},
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(1000 * seconds),
    });
    text = await response.text();
  } catch (error) {
    throw outage(error.name === "TimeoutError" ? "The server does not answer." : "The server cannot be reached.");
  }
  if (response.status === 401) {
    const message = token ? "That is not this server's token." : "This server asks for its token.";
    throw new Trouble(message, { needsToken: true });
  }
  if (response.status >= 500 || !response.headers.get("content-type")?.includes("json")) {
    throw outage(`The server is busy or down (status ${response.status}).`);
  }
  const answer = JSON.parse(text);
  if (!response.ok) throw new Trouble(`The server refused this: ${answer.error}.`);
  return answer;
}
