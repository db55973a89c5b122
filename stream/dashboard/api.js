// Requests to the server that this page came from.

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function ask(path, body) {
  const token = sessionStorage.getItem("token");
  const request = { headers: token ? { Authorization: `Bearer ${token}` } : {}, signal: AbortSignal.timeout(20000) };
  if (body) Object.assign(request, { method: "POST", body: JSON.stringify(body) });
  const response = await fetch(path, request).catch(() => {
    throw new Refusal(0, "The server does not answer. This page will keep trying.");
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Refusal(response.status, answer.error);
  return answer;
}

// Wraps an async function so that it can tell, after each wait, whether a later call has replaced it.
export function latestOnly(work) {
  let calls = 0;
  return (...values) => {
    const call = ++calls;
    return work(() => call === calls, ...values);
  };
}
