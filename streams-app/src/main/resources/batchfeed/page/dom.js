// Elements from data. A string always becomes a text node, so nothing that was posted is ever parsed as HTML.

const PROPERTIES = ["onclick", "onchange", "onsubmit", "spec"];

/** `h("a.quiet", {href}, "text")`. The attributes may be left out, and children that are null or false are. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.className = classes.join(" ");
  element.append(...present(rest));
  for (const [name, value] of Object.entries(attributes)) {
    if (PROPERTIES.includes(name)) element[name] = value;
    else if (value != null && value !== false) setAttribute(element, name, value === true ? "" : value);
  }
  return element;
}

/** Gives an element these children with the fewest changes, so that focus, selection and typing outlast an update. */
export function show(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const shown = [...parent.childNodes];
  wanted.forEach((node, place) => (shown[place] ? patch(shown[place], node) : parent.append(node)));
  shown.slice(wanted.length).forEach((node) => node.remove());
}

function patch(shown, wanted) {
  if (shown.nodeName !== wanted.nodeName || shown.id !== wanted.id) return shown.replaceWith(wanted);
  if (shown instanceof Text) {
    if (shown.data !== wanted.data) shown.data = wanted.data;
    return;
  }
  if (!wanted.spec) show(shown, ...wanted.childNodes); // A plot draws its own.
  for (const name of shown.getAttributeNames()) if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (shown.getAttribute(name) !== value) setAttribute(shown, name, value);
  for (const name of PROPERTIES) if (shown[name] !== wanted[name]) shown[name] = wanted[name];
}

function setAttribute(element, name, value) {
  // The Content-Security-Policy refuses a style attribute, but not the same through the CSS object model.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
  if (name === "value") element.value = value;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}
