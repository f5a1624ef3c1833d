// Asking the server. The token is kept in storage, not a cookie: a cookie would go to every port of this machine.

export async function ask(operation, args = {}) {
  return post(`/api/${operation}`, localStorage.getItem("token"), args);
}

/** Take the secret out of the address bar, before it can be bookmarked or shared. */
export async function takeToken() {
  const [, secret] = location.hash.match(/^#(?:token|ticket)=([\w-]+)$/) ?? [];
  if (!secret) return;
  history.replaceState(null, "", "#/search");
  // All tabs share the storage, so only a link that still works may replace the token in it.
  const { token } = await post("/token", secret, {}).catch(() => ({}));
  if (token) localStorage.setItem("token", token);
}

async function post(path, secret, args) {
  const request = { method: "POST", headers: { Authorization: `Bearer ${secret}` }, body: JSON.stringify(args) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The viewer has stopped. Run holdover view again.");
  });
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}
