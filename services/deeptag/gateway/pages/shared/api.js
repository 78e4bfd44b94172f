// Calls to the REST API. A refusal is thrown as a Problem whose message can be shown as it is.

import { sentence } from "./format.js";
import { queryString } from "./links.js";

// The cookie alone opens nothing, since browsers send it to every port of a host. These go with it.
const PASSES = `deeptag-session:${location.pathname}`;
export const passes = {
  get: () => JSON.parse(localStorage.getItem(PASSES)),
  set: (value) => localStorage.setItem(PASSES, JSON.stringify(value)),
  clear: () => localStorage.removeItem(PASSES),
};

/** Announces "refused" when a session has ended, and "wrote" after each request that may have changed something. */
export const traffic = new EventTarget();

export class Problem extends Error {
  constructor(message, status = 0, kind = "") {
    super(sentence(message));
    Object.assign(this, { status, kind });
  }
}

export async function request(method, url, { body, signal, headers = {} } = {}) {
  const isJson = body !== undefined && !(body instanceof FormData || body instanceof Blob);
  const pass = passes.get()?.write_pass ?? "";
  const options = {
    method,
    signal,
    body: isJson ? JSON.stringify(body) : body,
    headers: {
      "X-DeepTag-Pass": pass,
      ...(isJson && { "Content-Type": "application/json" }),
      ...headers,
    },
  };
  const response = await fetch(url, options).catch((error) => {
    throw signal?.aborted ? error : new Problem("DeepTag does not answer. Check that it is running, and try again");
  });
  // Another tab may have signed in meanwhile, and its session is not the one that was refused.
  const byThisSession = !headers.Authorization && pass === (passes.get()?.write_pass ?? "");
  if (response.status === 401 && byThisSession) traffic.dispatchEvent(new Event("refused"));
  if (!response.ok) throw await problemOf(response);
  if (method !== "GET") traffic.dispatchEvent(new Event("wrote"));
  if (response.status === 204) return null;
  return response.headers.get("Content-Type")?.includes("json") ? response.json() : response.blob();
}

async function problemOf(response) {
  // A proxy's refusal is no problem document.
  const problem = await response.json().catch(() => ({}));
  const message = problem.detail ?? `the server answered ${response.status} ${response.statusText}`.trim();
  return new Problem(message, response.status, problem.type?.split(":").at(-1));
}

/** The routes under `base`. Reads stop when `signal` is aborted; writes always finish. */
export function apiAt(base, signal) {
  const at = (path, query) => [base, path].filter(Boolean).join("/") + queryString(query);
  const write = (method) => (path, body, query) => request(method, at(path, query), { body });
  const get = (path, query) => request("GET", at(path, query), { signal });
  return {
    get,
    post: write("POST"),
    put: write("PUT"),
    patch: write("PATCH"),
    delete: (path, query) => request("DELETE", at(path, query)),
    /** Every item of a paged list. */
    async all(path, query) {
      let [items, cursor] = [[], null];
      do {
        const page = await get(path, { limit: 1000, ...query, cursor });
        [items, cursor] = [items.concat(page.items), page.next_cursor];
      } while (cursor);
      return items;
    },
    /** For an image's `src` or a download's `href`, which can send no header. */
    url: (path, query) => at(path, { ...query, _pass: passes.get()?.read_pass }),
  };
}

/** api.get("jobs/3") */
export const api = apiAt("v1");

/** collectionApi("stupas").get("images", { filter }) */
export const collectionApi = (name, signal) => apiAt(`v1/collections/${encodeURIComponent(name)}`, signal);

export const thumbnailUrl = (collection, image, size = 256) =>
  collectionApi(collection).url(`images/${image.id}/thumbnail`, { size, version: image.version });

/** A multipart body. Objects are written as JSON, and arrays repeat their field. */
export function multipart(fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    for (const one of [value].flat().filter((one) => one != null)) {
      if (one instanceof File) body.append(name, one, one.name);
      else body.append(name, typeof one === "object" ? JSON.stringify(one) : one);
    }
  }
  return body;
}
