// Elements. Text reaches the page only through `append`, so it stays text.

export const byId = (id) => document.getElementById(id);

/** Names with a dash, `role` and `list` are attributes, and the rest are properties. */
export function element(tag, properties, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role" || name === "list") node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

/** The second click of a double click would land on whatever has taken the button's place. */
export const once = (act) => (event) => event.detail > 1 || act();

export const button = (text, act, label = text) =>
  element("button", { type: "button", onclick: once(act), "aria-label": label }, text);

export const note = (text) => element("p", { className: "note" }, text);

export const options = (values) => values.map((value) => new Option(value, value));

export const section = (id, title, ...children) =>
  element("section", { id }, element("h2", {}, title), children.flat());

export function table(head, rows) {
  const row = ([name, ...cells]) =>
    element("tr", {}, element("th", { scope: "row" }, name), cells.map((cell) => element("td", {}, cell)));
  const top = head && element("tr", {}, head.map((name) => element("th", { scope: "col" }, name)));
  return element("table", {}, element("thead", {}, top), element("tbody", {}, rows.map(row)));
}
