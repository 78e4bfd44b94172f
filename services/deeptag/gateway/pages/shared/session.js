// Who is signed in.

import { Problem, api, passes, request, traffic } from "./api.js";
import { queryString } from "./links.js";

const ROLES = ["read", "curate", "admin"];
let caller = null;
let signedOut = () => {};

/** { holder, role, collections, sees_restricted } */
export const currentCaller = () => caller;

export const can = (role) => ROLES.indexOf(caller?.role) >= ROLES.indexOf(role);

export function onSignedOut(listener) {
  signedOut = listener;
}

export async function signIn(key) {
  if (!/^[ -~]+$/.test(key)) throw new Problem("that key is not valid", 401);
  const url = `session${queryString({ app: location.origin + location.pathname })}`;
  passes.set(await request("POST", url, { headers: { Authorization: `Bearer ${key}` } }));
  await resumeSession();
}

export async function resumeSession() {
  if (passes.get()) caller = await api.get("caller");
}

export async function signOut() {
  await request("DELETE", "session");
  forget();
}

function forget(reason) {
  const wasSignedIn = caller !== null;
  caller = null;
  passes.clear();
  if (wasSignedIn) signedOut(reason);
}

traffic.addEventListener("refused", () => forget("Your session has ended. Sign in to go on."));
// Another tab has signed out, or in with another key.
addEventListener("storage", (event) => event.key?.startsWith("deeptag-session") && location.reload());
