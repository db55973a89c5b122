// Requests to the server that this page came from.

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
    this.mayPass = status === 0 || status === 401 || status >= 500;
  }
}

// fetch sends each character of a header as one byte, and the server expects the token in UTF-8.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text.replace(/\p{Cc}/gu, "")));

export async function ask(path, { body, method = body ? "POST" : "GET", seconds = 20, token = sessionStorage.getItem("token") } = {}) {
  const headers = token ? { Authorization: `Bearer ${asBytes(token)}` } : {};
  let response, answer;
  try {
    response = await fetch(path, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(1000 * seconds) });
    answer = await response.json();
  } catch {
    if (!response || response.ok) throw new Refusal(0, "the server does not answer");
  }
  if (!response.ok) throw new Refusal(response.status, answer?.error ?? `the server answers with status ${response.status}`);
  return answer;
}

export const withQuery = (path, parameters) => `${path}?${new URLSearchParams(parameters)}`;
