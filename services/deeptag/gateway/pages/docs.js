// The sign-in link carries the key after "#", which browsers never send to a server or its logs.
const key = new URLSearchParams(location.hash.slice(1)).get("key");
history.replaceState(null, "", location.pathname);

const reference = SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#reference",
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  onComplete: () => key && reference.preauthorizeApiKey("key", key),
});
