// What surrounds every page: the name, the navigation and the holder of the key.

import { TABS } from "../routes.js";
import { iconButton } from "./controls.js";
import { fill, h } from "./dom.js";
import { showShortcuts } from "./keys.js";
import { link } from "./links.js";
import { can, currentCaller, signOut } from "./session.js";
import { toasts } from "./toasts.js";

const ROLE_NAMES = { read: "may read", curate: "may curate", admin: "may administer" };
const header = h("header.masthead");
const main = h("main", { tabindex: -1 });
const skip = h("button.skip", { onclick: () => main.focus() }, "Skip to the content");
header.append(skip);
document.body.append(header, main, toasts);

// Sticky bars and full-height pages go below it, however many rows it has.
new ResizeObserver(() => document.documentElement.style.setProperty("--masthead", `${header.offsetHeight}px`)).observe(header);

// A grid shows its cursor only to someone who is using the keyboard.
for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => document.body.classList.toggle("by-keyboard", type === "keydown"), true);

export function showAlone(content) {
  fill(header).hidden = true;
  show(content);
}

export function showInShell(content, collection, route) {
  header.hidden = false;
  const current = TABS.find((tab) => (tab.under ?? [tab]).some(({ path }) => path === route?.tab));
  fill(
    header,
    skip,
    h(
      "div.masthead-row",
      h("a.wordmark", { href: "#/", "aria-label": "DeepTag: all collections" }, h("img", { src: "assets/mark.svg", alt: "" }), h("span", "DeepTag")),
      collection && h("a.masthead-collection", { href: link(collection), dir: "auto" }, collection),
      collection && tabs("Collection", collection, TABS, current?.path),
      account(),
    ),
    current?.under && h("div.masthead-row.second", tabs(current.label, collection, current.under, route.tab)),
  );
  for (const tab of header.querySelectorAll("[aria-current]")) tab.parentNode.scrollLeft = tab.offsetLeft - innerWidth / 2;
  show(content);
}

/** What is shown stays in sight, but out of reach, until it is replaced. */
export function freezeShown() {
  for (const child of main.children) Object.assign(child, { inert: true, ariaHidden: true });
}

function show(content) {
  fill(main, content);
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

function tabs(label, collection, entries, currentPath) {
  const tab = ({ path, label }) => h("a", { href: link(collection, path), "aria-current": path === currentPath ? "page" : null }, label);
  return h("nav.tabs", { "aria-label": label }, entries.filter(({ role = "read" }) => can(role)).map(tab));
}

function account() {
  const { holder, role } = currentCaller();
  const menu = h(
    "div.account-menu",
    { id: "account", popover: true },
    h("p", h("strong", { dir: "auto" }, holder), h("br"), h("span.muted", `This key ${ROLE_NAMES[role]}.`)),
    h("a", { href: "docs" }, "API reference"),
    h("button", { onclick: signOut }, "Sign out"),
  );
  return h(
    "div.account",
    iconButton("keyboard", "Keyboard shortcuts", showShortcuts),
    h("button.quiet", { popovertarget: "account", dir: "auto" }, h("span", holder)),
    menu,
  );
}
