// Calls to the server, which are all about the file in the page's address.

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} name */
export function addressOf(name) {
  const url = new URL(`api/${name}`, location.href);
  const file = new URLSearchParams(location.search).get("file");
  if (file && !url.searchParams.has("file")) url.searchParams.set("file", file);
  return url.href;
}

/**
 * Throws the server's words if it refuses.
 * @param {string} name
 * @param {RequestInit} [init]
 */
export async function request(name, init) {
  const response = await fetch(addressOf(name), init).catch(() => {
    throw new Error("The editor has ended. Start `fmi-master edit` again to go on.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * @param {string} name
 * @param {unknown} [body] With one, the call is a POST.
 * @returns {Promise<any>}
 */
export async function call(name, body) {
  const response = await request(name, body === undefined ? {} : { method: "POST", body: JSON.stringify(body) });
  return response.json();
}
