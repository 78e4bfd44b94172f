// The order of the images being browsed, which the page of one image steps through.

let held = {};

/** The image that was looked at last, where the grid's cursor comes back to. */
export const bookmark = { id: null };

export async function matchingIds(page, filter, { fresh = false } = {}) {
  const key = JSON.stringify([page.collection, filter]);
  if (fresh || held.key !== key) held = { key, ids: await page.api.all("image-ids", { filter, limit: null }) };
  return held.ids;
}
