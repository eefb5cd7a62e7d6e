// Each view has an address: #/FEED/VIEW/ITEM?OPTIONS.

export function here() {
  const [path, ...query] = location.hash.split("?");
  const [, feed = "", view = "", item = ""] = path.split("/");
  return { feed, view: view || "overview", item, options: new URLSearchParams(query.join("?")) };
}

export function link(view, item = "", options = {}, feed = here().feed) {
  const query = new URLSearchParams(Object.entries(options).filter(([, value]) => value != null)).toString();
  return `#/${feed}/${view}${item === "" ? "" : `/${item}`}${query && `?${query}`}`;
}

/** The present address with some options changed. */
export function changed(options) {
  const now = here();
  return link(now.view, now.item, { ...Object.fromEntries(now.options), ...options });
}

export function go(address) {
  location.hash = address;
}
