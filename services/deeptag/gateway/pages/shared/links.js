// Addresses of pages. All of one is after "#", so it survives sign-in and works behind any path prefix.

/** Objects are written as JSON and arrays are repeated; what is empty is left out. */
export function queryString(values = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    for (const one of [value].flat()) {
      const text = typeof one === "object" ? JSON.stringify(one) : String(one);
      if (one != null && text !== "" && text !== "{}") query.append(name, text);
    }
  }
  return query.size ? `?${query}` : "";
}

/** link("stupas", "runs/3", { cluster: 2 }) */
export const link = (collection, path = "images", query = {}) =>
  `#/collections/${encodeURIComponent(collection)}/${path}${queryString(query)}`;

/** Unlike decodeURIComponent, this also takes text that was cut in the middle of a letter. */
export const decoded = (text) => new URLSearchParams(`text=${text.replace(/[+&]/g, encodeURIComponent)}`).get("text");

export const go = (address) => location.assign(address);

/** Changes the address without showing the page anew. */
export const replaceAddress = (address) => history.replaceState(history.state, "", address);

export function currentAddress() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { path: path || "/", query: new URLSearchParams(query) };
}
