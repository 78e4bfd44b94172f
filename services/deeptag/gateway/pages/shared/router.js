// Shows the page that the address names, and gives its module what it needs.

import { ROUTES } from "../routes.js";
import { Problem, apiAt, collectionApi } from "./api.js";
import { h } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { currentAddress, decoded, go, link, queryString, replaceAddress } from "./links.js";
import { can } from "./session.js";
import { freezeShown, showInShell } from "./shell.js";
import { failure, loading } from "./states.js";

const ASSETS = new URL("..", import.meta.url);
const stylesheets = new Map();
const PATIENCE_MS = 400;
let visit = new AbortController();
let shownRoute;

export function leavePage() {
  visit.abort();
  visit = new AbortController();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

export async function showAddressedPage() {
  leavePage();
  const { signal } = visit;
  const { path, query } = currentAddress();
  const { route, params } = match(path);
  const scrolled = history.state?.scrolled ?? 0;
  const show = (content) => signal.aborted || showInShell(content, params.collection, route);
  const page = pageFor(params, query, signal);
  page.title(route?.tab ? route.tab[0].toUpperCase() + route.tab.slice(1) : "");
  if (!history.state) history.replaceState({ hasEarlier: shownRoute !== undefined }, "");
  // The same page with another filter or image replaces the old one without a blank in between.
  if (route && route === shownRoute) freezeShown();
  else show(loading());
  const waiting = route === shownRoute && setTimeout(show, PATIENCE_MS, loading());
  shownRoute = route ?? null;
  try {
    if (!route) throw new Problem("there is no page at this address", 404);
    const module = await import(new URL(route.module, ASSETS));
    const [content] = await Promise.all([module.default(page), ...[module.stylesheet ?? []].flat().map(loadStylesheet)]);
    show(content);
  } catch (error) {
    if (!signal.aborted && !(error instanceof Problem)) console.error(error);
    show(failure(error, () => location.reload()));
  }
  clearTimeout(waiting);
  keepScroll(scrolled, signal);
}

function match(path) {
  const parts = path.split("/").filter(Boolean);
  if (parts.length === 2) parts.push("images");
  for (const route of ROUTES) {
    const pattern = route.path.split("/").filter(Boolean);
    if (pattern.length === parts.length && pattern.every((part, at) => part[0] === ":" || part === parts[at])) {
      const named = pattern.flatMap((part, at) => (part[0] === ":" ? [[part.slice(1), decoded(parts[at])]] : []));
      // An id goes into API paths as it is, so it must not be able to lead elsewhere.
      const plain = named.every(([name, value]) => name === "collection" || /^(?!\.+$)[^/\\?#%]+$/.test(value));
      if (plain) return { route, params: Object.fromEntries(named) };
    }
  }
  return { params: {} };
}

function pageFor(params, query, signal) {
  const { collection } = params;
  const withQuery = (changes) =>
    `#${currentAddress().path}${queryString({ ...Object.fromEntries(query), ...changes })}`;
  return {
    collection,
    params,
    query,
    signal,
    can,
    api: collection && collectionApi(collection, signal),
    root: apiAt("v1", signal),
    link: (path, values) => link(collection, path, values),
    /** This page's address with some of its query changed. */
    withQuery,
    /** Notes a change of state in the address. The page stays as it is. */
    setQuery(changes) {
      if (signal.aborted) return;
      replaceAddress(withQuery(changes));
      for (const name of Object.keys(changes)) query.delete(name);
      for (const [name, value] of new URLSearchParams(queryString(changes))) query.append(name, value);
    },
    /** Shows the page anew with a changed query, as a step that Back undoes. */
    go: (changes) => go(withQuery(changes)),
    /** To the page before, or to `fallback` if the app was opened at this one. */
    back: (fallback) => (history.state?.hasEarlier ? history.back() : go(fallback)),
    reload: () => signal.aborted || showAddressedPage(),
    /** A query value that was written as JSON. */
    json(name) {
      try {
        return JSON.parse(query.get(name));
      } catch {
        throw new Problem(`this link is damaged: its "${name}" was cut short or changed`, 404);
      }
    },
    title(text) {
      if (!signal.aborted) document.title = [text, collection, "DeepTag"].filter(Boolean).join(" · ");
    },
    keys: (shortcuts) => listenForKeys(shortcuts, signal),
  };
}

function loadStylesheet(name) {
  if (!stylesheets.has(name)) {
    const add = (done) => document.head.append(h("link", { rel: "stylesheet", href: new URL(name, ASSETS), onload: done, onerror: done }));
    stylesheets.set(name, new Promise(add));
  }
  return stylesheets.get(name);
}

/** So that Back returns to the same row of a long grid. */
async function keepScroll(scrolled, signal) {
  // A grid has its height only after the frame in which it was first measured.
  for (let frames = 0; frames < 2; frames++) await new Promise(requestAnimationFrame);
  if (signal.aborted) return;
  if (scrolled) scrollTo(0, scrolled);
  const note = () => history.replaceState({ ...history.state, scrolled: scrollY }, "");
  for (const event of ["scrollend", "click"]) addEventListener(event, note, { signal, capture: true });
}
