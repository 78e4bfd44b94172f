// Builds elements. Strings become text nodes, so nothing that a user wrote is ever read as markup.

const LIVE_PROPERTIES = new Set(["value", "checked", "selected", "indeterminate"]);

/** h("a.button.primary", { href, onclick, style: { "--size": "3px" } }, "text", [more], condition && child) */
export const h = (name, ...rest) => build((tag) => document.createElement(tag), name, rest);

/** The same for SVG. */
export const svg = (name, ...rest) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), name, rest);

/** A user's text, which keeps its own direction inside a sentence. */
export const named = (text) => h("bdi", text);

/** Replaces an element's children, leaving out null, undefined and false. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

let lastId = 0;
export const uniqueId = () => `id-${++lastId}`;

function build(create, name, rest) {
  const [tag, ...classes] = name.split(".");
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  const element = fill(create(tag), rest);
  for (const [key, value] of Object.entries(properties)) assign(element, key, value);
  if (classes.length) element.classList.add(...classes);
  return element;
}

function assign(element, key, value) {
  if (value == null) return;
  if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
  else if (key === "style") setStyle(element, value);
  else if (LIVE_PROPERTIES.has(key)) element[key] = value;
  else if (key.startsWith("aria-")) element.setAttribute(key, value);
  else if (value !== false) element.setAttribute(key, value === true ? "" : value);
}

/** Through the object model, since the content security policy refuses `style` attributes. */
export function setStyle(element, style) {
  for (const [property, value] of Object.entries(style)) element.style.setProperty(property, value);
}
