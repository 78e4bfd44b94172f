// The user's own picture, dropped, pasted or chosen. An address can only name it.

import { h } from "./dom.js";
import { acceptDrops } from "./files.js";

let brought = null;

/** { file, name } and a viewer's options, if that is the picture that was brought last. */
export const broughtPicture = (name) => (name && brought?.name === name ? brought : null);

/** `show` gets the name of each picture that is dropped or pasted on the page. Returns what a file chooser should call. */
export function acceptPictures(page, show) {
  const take = async ([{ file } = {}]) => file && show((await bring(file)).name);
  acceptDrops(page, take);
  addEventListener("paste", ({ clipboardData }) => take([{ file: clipboardData.files[0] }]), { signal: page.signal });
  return take;
}

async function bring(file) {
  if (brought) URL.revokeObjectURL(brought.src);
  const probe = h("img", { src: URL.createObjectURL(file) });
  // A TIFF or a RAW file can be sent although the browser cannot show it.
  await probe.decode().catch(() => {});
  brought = { file, name: file.name, src: probe.src, width: probe.naturalWidth, height: probe.naturalHeight, label: file.name };
  return brought;
}
