// All that a view shows follows from the address, such as #/search?q=redis, so links and the back button work.

export function currentRoute() {
  const [path, query] = location.hash.slice(2).split("?");
  return { view: path || "search", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function href(view, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#/${view}${query && "?"}${query}`;
}

export const refresh = () => dispatchEvent(new Event("hashchange"));

export function go(address, { replace = false } = {}) {
  if (address !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address);
  refresh();
}

export const pageNumber = (params) => Math.max(parseInt(params.page) || 1, 1);

export const pageOf = (params, limit) => ({ limit, offset: (pageNumber(params) - 1) * limit });
