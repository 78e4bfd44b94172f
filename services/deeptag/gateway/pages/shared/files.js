// Files and whole folders from the user's machine, dropped or chosen. Each comes as { file, path }.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

// A drop that misses its target would otherwise replace the app with the picture.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => holdsFiles(event) && event.preventDefault());

const holdsFiles = (event) => event.dataTransfer?.types.includes("Files");

/** Files dropped anywhere on the page go to `take`. A folder that cannot be read comes as { path, error }. */
export function acceptDrops({ signal }, take) {
  const hovering = (on) => document.body.classList.toggle("dragging", on);
  const onDrop = async (event) => {
    hovering(false);
    if (!holdsFiles(event) || document.querySelector("dialog")) return;
    // The items are gone once this handler first waits.
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const dropped = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    const found = await Promise.all(dropped.map(([entry, file]) => (entry ? filesUnder(entry) : { file, path: file.name })));
    await take(found.flat().sort(byPath));
  };
  addEventListener("dragover", (event) => hovering(holdsFiles(event)), { signal });
  addEventListener("dragleave", (event) => event.relatedTarget || hovering(false), { signal });
  addEventListener("drop", onDrop, { signal });
}

const byPath = (a, b) => (a.path < b.path ? -1 : 1);

async function filesUnder(entry) {
  const path = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [{ file: await new Promise((...settle) => entry.file(...settle)), path }];
    const [reader, found] = [entry.createReader(), []];
    // A reader gives a hundred entries at a time.
    for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
      found.push(await Promise.all(some.map(filesUnder)));
    }
    return found.flat(2);
  } catch (error) {
    return [{ path, error: `the browser cannot read it: ${error.message}` }];
  }
}

/** A button that opens the system's file dialog; `properties` are its input's, such as `multiple` or `webkitdirectory`. */
export function chooser(label, take, { kind, symbol, ...properties } = {}) {
  const onchange = () => {
    const chosen = [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));
    input.value = "";
    return chosen.length && take(chosen.sort(byPath));
  };
  const input = h("input", { type: "file", hidden: true, onchange, ...properties });
  return [button(label, () => input.click(), { kind, symbol }), input];
}

export const dropZone = (title, advice, ...choosers) =>
  h("div.drop-zone", icon("upload"), h("h2", title), h("p.muted", advice), h("div.row", choosers));
