import { field, form } from "./shared/controls.js";
import { h } from "./shared/dom.js";
import { signIn } from "./shared/session.js";

export function signInForm(reason, proceed) {
  const key = h("input", { type: "password", name: "key", required: true, autofocus: true, autocomplete: "current-password" });
  const submit = async () => {
    await signIn(key.value.trim());
    await proceed();
  };
  return h(
    "section.sign-in",
    h("img", { src: "assets/mark.svg", alt: "", width: 44, height: 44 }),
    h("h1", "DeepTag"),
    h("p.muted", "Sign in to see your collections."),
    form({ submit, error: reason }, field("Key", key), h("button.primary", "Sign in")),
    h(
      "p.muted.small",
      "Ask your administrator for a key. If you started DeepTag yourself, it is in the file ",
      h("code", "admin.key"),
      " in the data directory.",
    ),
  );
}
