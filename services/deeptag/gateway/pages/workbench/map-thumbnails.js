// The map's pictures: a few are fetched at a time, and only those that are still in sight.

import { thumbnailUrl } from "../shared/api.js";

const AT_ONCE = 4;
const KEPT = 1200;
const SIZE = 192;

export function mapThumbnails(page, onArrival) {
  // Null for one that is on its way, or has no picture.
  const held = new Map();
  let [wanted, fetching] = [[], 0];

  function fetchMore() {
    while (fetching < AT_ONCE && wanted.length && !page.signal.aborted) fetchOne(wanted.shift());
  }

  async function fetchOne(id) {
    if (held.has(id)) return;
    const picture = Object.assign(new Image(), { src: thumbnailUrl(page.collection, { id }, SIZE) });
    held.set(id, null);
    fetching++;
    held.set(id, await picture.decode().then(() => createImageBitmap(picture)).catch(() => null));
    fetching--;
    onArrival();
    fetchMore();
  }

  function want(ids) {
    wanted = ids.filter((id) => !held.has(id));
    const inSight = new Set(ids);
    for (const [id, picture] of held) {
      if (held.size <= KEPT) break;
      if (!inSight.has(id) && held.delete(id)) picture?.close();
    }
    fetchMore();
  }

  return { get: (id) => held.get(id), want, get isBusy() { return fetching > 0; } };
}
