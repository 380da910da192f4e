// A search for items, as a combo box that the keyboard can work.

import { element, once } from "./dom.js";

const SHOWN = 8;
const TYPING_MS = 120;

export function picker(id, label, catalogue, pick) {
  const list = element("ul", { id: `${id}-found`, role: "listbox", "aria-label": "Items found" });
  const status = element("small", { role: "status" });
  const input = element("input", {
    id, type: "search", placeholder: "a name or an id", autocomplete: "off",
    role: "combobox", "aria-controls": list.id, "aria-autocomplete": "list", "aria-expanded": false,
  });
  let [found, active, searching] = [[], 0, Promise.resolve()];

  function show(ids, at = 0, said = "") {
    [found, active, status.textContent] = [ids, at, said];
    const option = (item, place) => element(
      "li",
      { id: `${id}-${place}`, role: "option", "aria-selected": place === at, onclick: once(() => choose(item)) },
      catalogue.label(item),
    );
    list.replaceChildren(...ids.map(option));
    input.setAttribute("aria-expanded", ids.length > 0);
    input.setAttribute("aria-activedescendant", ids.length ? `${id}-${at}` : "");
  }

  function choose(item) {
    input.value = "";
    show([]);
    pick(item);
  }

  async function search(text) {
    await new Promise((resolve) => setTimeout(resolve, TYPING_MS));
    if (text !== input.value) return;
    const result = text.trim() ? await catalogue.search(text).catch((error) => error) : [];
    if (text !== input.value) return;
    if (result instanceof Error) show([], 0, result.message);
    else show(result.slice(0, SHOWN), 0, text.trim() && !result.length ? "No item matches." : "");
  }

  input.oninput = () => (searching = search(input.value));
  input.onkeydown = async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && found.length) {
      event.preventDefault();
      show(found, (active + step + found.length) % found.length);
    } else if (event.key === "Enter") {
      await searching;
      if (found.length) choose(found[active]);
    } else if (event.key === "Escape") {
      show([]);
    }
  };
  return element("div", { className: "picker" }, element("label", { htmlFor: id }, label), input, status, list);
}
