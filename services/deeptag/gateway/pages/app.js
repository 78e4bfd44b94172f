// Starts the app: signs in if need be, then shows the page that the address names.

import { Problem } from "./shared/api.js";
import { replaceAddress } from "./shared/links.js";
import { showAddressedPage, leavePage } from "./shared/router.js";
import { currentCaller, onSignedOut, resumeSession, signIn } from "./shared/session.js";
import { showAlone } from "./shared/shell.js";
import { failure } from "./shared/states.js";
import { toast } from "./shared/toasts.js";
import { signInForm } from "./sign-in.js";

async function start() {
  // The sign-in link carries the key after "#", which browsers never send to a server or its logs.
  const link = new URLSearchParams(location.hash.startsWith("#/") ? "" : location.hash.slice(1));
  if (link.has("key")) replaceAddress(`#${link.get("next")?.startsWith("/") ? link.get("next") : "/"}`);
  try {
    if (link.has("key")) await signIn(link.get("key"));
    if (!currentCaller()) await resumeSession();
  } catch (error) {
    return error.status === 401 ? askForKey(link.has("key") ? error.message : "") : showAlone(failure(error, start));
  }
  return currentCaller() ? showAddressedPage() : askForKey();
}

function askForKey(reason) {
  leavePage();
  document.title = "Sign in · DeepTag";
  showAlone(signInForm(reason, start));
}

// So that an action needs no handler of its own to say why it failed.
addEventListener("unhandledrejection", (event) => {
  const error = event.reason;
  if (error instanceof Problem || error?.name === "AbortError") event.preventDefault();
  if (error?.name !== "AbortError" && error?.status !== 401) toast(error?.message ?? String(error), { error: true });
});
addEventListener("hashchange", start);
onSignedOut(askForKey);
history.scrollRestoration = "manual";
start();
